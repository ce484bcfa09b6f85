# Every claim of the papers, and every target of ours. `claims.py` judges them on the committed
# records. The file is a list of groups, each with its `claims`. A group's other keys are defaults
# for those.
#
#   page, heading   the notebook, and its heading in the table of all claims
#   paper, table    whose claim it is, and the table of `published/` that its rule reads
#   target          true for a target of ours, as is every entry with no paper
#   says            the claim. {set} is the set's title, and {rival} or the like an argument.
#   published       the paper's figure or our target, unless the rule works it out: {published}
#   rule            a function of `rules.py`, or `module.function` of `measures/`
#   from, where     the experiments that it rests on, by default the page's, and which records
#   each            a list of cases, each of which gives a claim: more keys, or fields for `where`
#   over            `sets` applies the rule to each set, and joins the findings
#   basis           words to put before the rule's own
#   topic, case     the line of the front page, if it is a headline claim, and its badge there
#   section, link   the anchor of its evidence, and another page if that is elsewhere
#   smaller, stand_in   overrule what the records say of the conditions
#
# Any other key is an argument of the rule.

- page: lmmk_caltech101
  heading: "Table 1: Caltech-101"
  paper: LMMK
  table: 1
  method: LMMK
  where: {dataset: caltech101}
  section: paired-differences
  claims:
    - says: LMMK's accuracy on {set} at 30 images a class
      rule: accuracy
      controls: [kNN-ave]
      where: &thirty {setting: n_per_class=30}
      topic: reaches its published accuracy
      section: why-lmmk-trails-the-paper
    - says: LMMK beats kNN-ave on {set} at 30 images a class
      rule: beats
      rival: kNN-ave
      where: *thirty
      topic: beats kNN on the average kernel
    - says: LMMK beats every baseline on {set} at 30 images a class
      rule: beats_all
      where: *thirty
      topic: beats every baseline
    - says: kNN-ave keeps up with SVM-ave on {set} at 30 images a class
      rule: keeps_up
      method: kNN-ave
      rival: SVM-ave
      where: *thirty
      section: why-lmmk-trails-the-paper
    - says: LMMK is the best method at most training sizes on {set}
      rule: lmmk.best_at_most_sizes
    - says: At 5 and 10 images a class, LMMK is only just behind the best
      rule: lmmk.just_behind
      where: {setting: [n_per_class=5, n_per_class=10]}
    - &good_descriptors
      says: Our descriptors give a tuned SVM-ave a competitive accuracy on {set}
      published: at least {published}
      target: true
      rule: at_least
      method: SVM-ave
      least: 70
      where: *thirty
      section: ""

- page: lmmk_descriptor_weights
  heading: "Table 2: the weights of the descriptors"
  paper: LMMK
  table: 2
  claims:
    - says: LMMK keeps few descriptors on {set}
      rule: lmmk.few_descriptors
      topic: keeps few kernels
      case: Caltech-101
    - says: LMMK gives larger weights to the descriptors that are better alone
      rule: lmmk.weights_follow_accuracy
    - rule: lmmk.same_choice
      each:
        - {says: LMMK drops the weak descriptors, names: [C2-SWP, PHOG]}
        - {says: LMMK drops strong but redundant descriptors, names: [GB, SIFT-SPM]}
        - {says: LMMK keeps a mediocre but complementary descriptor, names: [GIST]}

- page: lmmk_voc
  heading: "Table 3: VOC 2007"
  paper: LMMK
  table: 3
  method: LMMK
  where: {dataset: voc2007}
  section: paired-differences
  claims:
    - &reaches_table_3
      says: LMMK's accuracy on {set}
      rule: accuracy
      controls: [kNN-ave]
      topic: reaches its published accuracy
      section: what-was-tried-to-make-the-claims-hold
    - &beats_knn
      says: LMMK beats kNN-ave on {set}
      rule: beats
      rival: kNN-ave
      topic: beats kNN on the average kernel
    - &beats_table_3
      says: LMMK beats every baseline on {set}
      rule: beats_all
      rivals: [kNN-ave, SVM-ave, Can-MKL, DLK, RMKL, KNMF-MKL, GS-MKL, MKL-DR, DMKL, MKL-TR]
      topic: beats every baseline
    - &knn_keeps_up
      says: kNN-ave keeps up with SVM-ave on {set}
      rule: keeps_up
      method: kNN-ave
      rival: SVM-ave

- page: lmmk_flowers17
  heading: "Table 3: Flowers17"
  paper: LMMK
  table: 3
  method: LMMK
  where: {dataset: flowers17}
  section: paired-differences
  claims:
    - *reaches_table_3
    - *beats_knn
    - *beats_table_3
    - *knn_keeps_up
    - {<<: *good_descriptors, least: 80, where: {}}

- page: lmmk_mts
  heading: "Table 4: time series"
  paper: LMMK
  table: 4
  method: LMMK
  section: paired-differences
  claims:
    - says: LMMK's accuracy on {set}
      rule: accuracy
      controls: [kNN-ave]
      each: &series [{dataset: utkinect}, {dataset: auslan}]
      topic: reaches its published accuracy
    - says: LMMK keeps few channels on {set}
      rule: keeps_few
      each: [{dataset: utkinect, of: 60}, {dataset: auslan, of: 128}]
      topic: keeps few kernels
    - says: LMMK beats kNN-ave on {set}
      rule: beats
      rival: kNN-ave
      each: *series
      topic: beats kNN on the average kernel
    - says: LMMK beats every baseline on {set}
      rule: beats_all
      each: *series
      topic: beats every baseline
    - says: LMMK's accuracy, its few channels and its lead on {set}
      published: 91.3% with 75 of 963; +15.7 over kNN-ave, +2.8 over MKL-TR
      rule: untested
      where: {dataset: pems-sf}
      why: the book was made without this set's files
      topic: reaches its published accuracy
    - says: LMMK is among the three methods that keep the fewest channels
      published: with DMKL and MKL-TR
      rule: lmmk.among_the_sparsest
      over: sets
    - says: DMKL or MKL-TR is the most accurate baseline
      published: on each set
      rule: lmmk.best_baseline
      named: [DMKL, MKL-TR]
      over: sets
    - says: A few more rounds, each with new neighbours, lower the objective
      published: §3.1, in words
      rule: lmmk.rounds_help
      section: method

- page: lmmk_hyperparameters
  heading: "Fig. 2: λ, μ and k"
  paper: LMMK
  table: 0
  where: {method: LMMK}
  claims:
    - says: A tuned λ gains accuracy over λ = 0 on {set}
      rule: lmmk.penalty_gains
      each: &swept [{dataset: flowers17}, {dataset: voc2007}]
      topic: gains accuracy from its penalty λ
      section: does-0-gain-accuracy
    - says: With λ = 0, LMMK has the accuracy of the paper's best baselines on {set}
      rule: lmmk.accuracy_without_penalty
      each: *swept
      section: does-0-gain-accuracy
    - says: A larger λ selects fewer kernels
      published: from λ = 0 to 14
      rule: lmmk.penalty_drops_kernels
      over: sets
      section: over-its-whole-range
    - says: A large λ costs accuracy
      published: by λ = 14
      rule: lmmk.penalty_harms
      over: sets
      section: over-its-whole-range
    - published: "{symbol} from {low} to {high}"
      rule: lmmk.good_range
      each:
        - {says: A μ near 0.5 does well, parameter: mu, symbol: μ, low: 0.5, high: 0.6}
        - {says: A small k does well, parameter: n_neighbors, symbol: k, low: 1, high: 5}
      over: sets
    - says: A large k costs accuracy
      published: from k = {large}
      rule: lmmk.many_neighbours_harm
      large: 10
      over: sets

- page: lmmk_local
  heading: "§1: classes with sub-clusters"
  paper: LMMK
  claims:
    - published: §1, in words
      rule: beats_all
      method: LMMK
      rivals: [kNN-ave, SVM-ave, DLK, RMKL, KNMF-MKL, MKL-DR, DMKL, MKL-TR]
      each:
        - says: LMMK beats every multi-class baseline on XOR alone
          setting: noise=0
        - says: LMMK beats every multi-class baseline on XOR among 58 columns of noise
          setting: noise=58
      section: accuracy-as-the-noise-grows

- page: lmmk_speed
  heading: "§3.3: speed"
  paper: LMMK
  claims:
    - says: LMMK's time grows as N²
      published: O(N²)
      rule: lmmk.quadratic_time
      section: growth
    - says: Solving costs about as much as computing the base kernels
      published: §3.3, in words
      rule: lmmk.fit_over_kernels
      where: {method: LMMK and its kernels}
      over: sets
      basis: an untuned fit's time over that of its kernels
      section: against-computing-the-kernels

- page: image_descriptors
  heading: The image descriptors
  where: {method: extraction}
  section: what-extraction-costs
  claims:
    - says: All three sets are described in an afternoon
      published: under {hours} hours
      rule: lmmk.extraction_time
      hours: 5
    - says: Extraction fits a laptop's memory
      published: under {gigabytes} GB
      rule: lmmk.extraction_memory
      gigabytes: 8

- heading: Claims that no experiment here tests
  paper: LMMK
  claims:
    - says: On images, LMMK wins because it separates classes locally
      published: §4.4, as an explanation
      rule: untested
      why: it does not win on our images; local separation is tested on synthetic data
      link: lmmk_local

- page: lmklnet_binary
  heading: "Table 1: two-class sets"
  paper: LMKL-Net
  table: 1
  method: LMKL-Net
  section: paired-differences
  claims:
    - says: LMKL-Net reaches the accuracies of its Table 1
      rule: lmklnet.accuracies
      topic: reaches its published accuracy
      case: two-class sets
      section: set-by-set
    - says: LMKL-Net's accuracy on {set}
      rule: lmklnet.accuracy
      where: {dataset: phishing}
      section: set-by-set
    - says: LMKL-Net beats {rival} on average over the two-class sets
      rule: beats
      each:
        - rival: UNIFORM
        - rival: SPG-GMKL
        - rival: LMKL
        - rival: Lp-MKL
        - rival: OBSCURE
        - {rival: UFO-MKL, published: in words only}
      topic: beats every baseline
      case: two-class sets
    - says: OBSCURE is very close to LMKL-Net on the two-class sets
      published: §4.1, in words
      rule: level
      rival: OBSCURE
    - says: LMKL-Net is the most accurate method on half of the two-class sets
      published: 3 of 6
      rule: lmklnet.stands_out
      rivals: [UNIFORM, SPG-GMKL, LMKL, Lp-MKL, OBSCURE, UFO-MKL]
      best: true
      section: every-method-at-each-size
    - says: OBSCURE is more accurate than UFO-MKL
      published: significantly
      rule: beats
      method: OBSCURE
      rival: UFO-MKL
      section: every-method-at-each-size
    - says: Lp-MKL is often worse than the other baselines
      published: no usable result on 4 of 6 sets
      rule: lmklnet.stands_out
      method: Lp-MKL
      rivals: [UNIFORM, SPG-GMKL, LMKL, OBSCURE, UFO-MKL]
      best: false
      section: every-method-at-each-size
    - says: A tuned UNIFORM is below chance on phishing
      rule: lmklnet.fails
      method: UNIFORM
      where: {dataset: phishing}
      section: every-method-at-each-size

- page: lmklnet_multiclass
  heading: "Table 2: multiclass sets"
  paper: LMKL-Net
  table: 2
  method: LMKL-Net
  section: set-by-set
  claims:
    - says: LMKL-Net reaches the accuracies of its Table 2
      rule: lmklnet.accuracies
      topic: reaches its published accuracy
      case: multiclass sets
    - says: LMKL-Net's accuracy on {set}
      rule: lmklnet.accuracy
      each: [{dataset: aloi}, {dataset: letter}, {dataset: shuttle}]
    - says: LMKL-Net beats {rival} on average over the multiclass sets
      rule: beats
      each: [{rival: UNIFORM}, {rival: OBSCURE}]
      topic: beats every baseline
      case: multiclass sets
      section: paired-differences

- page: lmklnet_caltech101
  heading: "§4.2: Caltech-101"
  paper: LMKL-Net
  table: 0
  where: {dataset: caltech101, scale: paper}
  claims:
    - says: LMKL-Net's accuracy on {set}, with our kernels and not VGG's
      rule: lmmk.accuracy_on_our_kernels
      topic: reaches its published accuracy
      smaller: false
    - says: LMKL-Net beats the best earlier result on VGG's Caltech-101 kernels
      published: "+0.6"
      rule: untested
      why: we do not have those kernels

- page: lmklnet_curves
  heading: "Figs. 3 and 5: training curves"
  paper: LMKL-Net
  from: [lmklnet_curves, lmklnet_binary, lmklnet_multiclass]
  method: LMKL-Net
  section: overfitting
  claims:
    - says: LMKL-Net converges within 50 epochs
      published: usually, by Figs. 3 and 5
      rule: lmklnet.converges
      section: do-50-epochs-suffice
    - says: The test loss rises with training on adult-8 and news20, but not on w7a
      published: Fig. 3
      rule: lmklnet.loss_rises
      rising: [adult-8, news20]
      where: {dataset: [adult-8, news20, w7a]}
      over: sets
      basis: the last loss over the least
    - says: That overfitting costs little test accuracy
      published: Fig. 3
      rule: lmklnet.loses_little
      where: {dataset: [adult-8, news20]}
      over: sets
      basis: points lost since the best epochs
    - says: Sets with a wider gap between training and test loss have a wider one in accuracy
      published: Fig. 5
      rule: lmklnet.gaps_rank_alike
      where: {dataset: [covtype, letter, protein]}
    - says: Sharing the first layer (Fig. 2) is as accurate as not sharing it (Fig. 1)
      published: almost identical
      rule: level
      rival: LMKL-Net (separate layers)
      section: &sharing lmkl-net-s-figs-1-and-2-sharing-the-first-layer
    - says: Sharing the first layer makes training faster
      published: significantly
      rule: lmklnet_costs.sharing_is_faster
      from: [lmklnet_timing]
      where: {dataset: aloi, device: cuda}
      smaller: false
      basis: in our reading of Fig. 2, and in the second
      section: *sharing
    - says: Over the sets of both tables, LMKL-Net keeps up with a tuned UNIFORM
      target: true
      published: at most 1 point behind
      rule: lmklnet.within_a_point
      rival: UNIFORM
      section: &svm against-a-tuned-svm
    - says: On all of letter, 50 epochs bring LMKL-Net near the paper's accuracy
      target: true
      published: at least {published}
      rule: at_least
      least: 97.5
      where: {dataset: letter, scale: paper, setting: 50 epochs}
      section: *svm

- page: lmklnet_gates
  heading: "Fig. 4: the gate, and the other choices"
  paper: LMKL-Net
  from: [lmklnet_gates, lmklnet_binary, lmklnet_multiclass]
  method: LMKL-Net
  section: activations-depth-loss-and-decay
  claims:
    - published: assumed, not tested
      rule: beats
      rival: LMKL-Net (no gate)
      each:
        - says: The gate improves on the same network fed the average kernel
          topic: gains accuracy from its gate
          case: against the same network without one
        - says: The gate improves on it under the second reading of Fig. 2
          method: LMKL-Net (hidden gate)
      basis: the gate's lead
      section: does-the-gate-help
    - says: Within a class, kernel weights vary little compared with their mean
      published: no figure given
      rule: lmklnet.weights_vary_little
      where: &fig4 {dataset: [adult-8, news20, w7a]}
      over: sets
      basis: standard deviation over mean
      section: &weights reading-fig-4
    - says: On news20, positives prefer the four widest kernels and negatives the rest
      published: Fig. 4b
      rule: lmklnet.positives_prefer_wide
      where: {dataset: news20}
      basis: those four kernels' share; equal weights give 40%
      section: *weights
    - says: Each set has its own pattern of weights
      published: Fig. 4
      rule: lmklnet.patterns_differ
      where: *fig4
      basis: the share of the weight that two runs place differently
      section: *weights
    - says: A constant gate with a non-negative linear head is worse than LMKL-Net
      published: always
      rule: lmklnet.always_beats
      rival: LMKL-Net (constant gate)
      basis: LMKL-Net's lead
      section: &variants variants-and-what-our-additions-are-worth
    - says: A width above 256 gains nothing
      published: §4, in words
      rule: lmklnet.unbeaten
      rival: LMKL-Net (width 1024)
      basis: 256's lead over 1,024
      section: *variants
    - says: A width below 256 loses accuracy
      published: §4; by §4.3 it loses little
      rule: beats
      rival: LMKL-Net (width 64)
      basis: 256's lead over 64
      section: *variants
    - says: ReLU is more accurate than other activations
      published: §3.2, in words
      rule: beats_all
      method: &default LMKL-Net (default choices)
      rivals: &activations [LMKL-Net (ELU), LMKL-Net (tanh), LMKL-Net (sigmoid)]
    - says: ReLU converges faster than other activations
      published: §3.2, in words
      rule: lmklnet.fits_sooner
      method: *default
      rivals: *activations
    - says: Further layers add no accuracy
      published: §3.2, in words
      rule: lmklnet.unbeaten
      method: *default
      rival: LMKL-Net (2 more layers)
      basis: lead over 2 more layers
    - says: Cross-entropy beats other losses
      published: §4, in words
      rule: beats_all
      method: *default
      rivals: [LMKL-Net (hinge loss), LMKL-Net (squared loss)]
    - says: A small weight decay changes little
      published: §4, in words
      rule: level
      method: *default
      rival: LMKL-Net (weight decay 0.0001)
      basis: lead over weight decay 0.0001
    - says: A large weight decay costs accuracy
      published: significantly
      rule: beats
      method: *default
      rival: LMKL-Net (weight decay 1)
      basis: lead over weight decay 1

- page: lmklnet_timing
  heading: "§4.3: time and memory"
  paper: LMKL-Net
  section: on-aloi
  claims:
    - rule: lmklnet_costs.against_obscure
      where: {dataset: aloi}
      smaller: false
      topic: trains as cheaply as claimed
      each:
        - says: LMKL-Net trains in a small fraction of OBSCURE's time
          cost: to_common
          device: cuda
          claimed: 0.0083
          unit: times as long
          basis: to a common accuracy, on a GPU against one CPU thread
          case: time, against OBSCURE
        - says: LMKL-Net trains in a small fraction of OBSCURE's memory
          cost: training_memory_mb
          device: cpu
          claimed: 0.013
          unit: times as much
          basis: both on a CPU
          case: memory, against OBSCURE
    - says: On a GPU, an epoch of 20,000 samples in 1,000 classes is quick
      published: "{published} on a GTX 1080"
      rule: lmklnet_costs.epoch_within
      seconds: 6
      where: {dataset: aloi, method: LMKL-Net, device: cuda}
      smaller: false
    - published: §4.3, in words
      rule: lmklnet_costs.with_the_classes
      where: {scale: book, device: cpu, n_train: 2000}
      each:
        - says: LMKL-Net's epoch takes as long whatever the number of classes
          method: LMKL-Net
          grows: false
        - says: OBSCURE's epoch grows with the number of classes
          method: OBSCURE
          grows: true
      section: &growth as-the-problem-grows
    - says: LMKL-Net's cost is linear in its parameters and its steps
      published: §3.2, which makes an epoch O(N²)
      rule: lmklnet_costs.with_the_samples
      where: {scale: book, device: cpu, method: LMKL-Net, n_classes: 10}
      section: *growth
    - target: true
      rule: lmklnet_costs.benchmark
      from: [lmklnet_speed]
      section: &ours how-well-our-code-uses-a-cpu
      each:
        - says: An exact epoch runs near the rate of a plain matrix product
          published: "{least:.0%} or more"
          setting: throughput
          field: epoch_gflops
          per: matmul_gflops
          least: 0.7
          shown: "{value:.0%}: {epoch_gflops:.0f} against {matmul_gflops:.0f} GFLOP/s"
        - says: An epoch without the gate costs little more than its products
          published: "{most} times or less"
          setting: no gate
          field: epoch_seconds
          per: products_seconds
          most: 1.5
          shown: "{value:.2f} times: {epoch_seconds:.2f} s against {products_seconds:.2f} s"
        - says: Exact training needs a fraction of the stack's memory
          published: under {most:,} MB
          setting: memory
          field: peak_memory_mb
          most: 2000
          shown: "{value:,.0f} MB against a stack of {stack_mb:,.0f} MB"
        - says: Anchors make an epoch much faster
          published: "{least} times or more"
          setting: anchors
          field: epoch_seconds
          per: anchored_seconds
          least: 20
          shown: "{value:.1f} times: {anchored_seconds:.2f} s against {epoch_seconds:.2f} s"
    - says: Anchors cost little accuracy on all of letter
      target: true
      published: at most 1 point behind
      rule: lmklnet.within_a_point
      method: LMKL-Net (anchors)
      rival: LMKL-Net
      from: [lmklnet_multiclass]
      where: {dataset: letter, scale: paper}
      section: *ours

- heading: Claims that no experiment here tests
  paper: LMKL-Net
  claims:
    - says: The gated mixture is a valid kernel
      published: §1, without proof
      rule: untested
      why: "a matter for proof: nothing makes the mixture symmetric"
      link: ../book/errata
    - says: The classes are roughly balanced in training and test data
      published: §4, in words
      rule: untested
      why: the paper's samples are not public, and its own Table 1 suggests otherwise
      link: ../book/errata
    - says: GMKL, SMO-MKL and SPG-GMKL give identical results
      published: §4, in words
      rule: untested
      why: of the three solvers we have only SPG-GMKL
      link: ../book/baselines
    - says: OBSCURE is the fastest baseline, and trains on two classes in minutes
      published: §4 and §4.3, in words
      rule: untested
      why: it compares the authors' copies of other programs, and we run none of those
      link: ../book/baselines

- page: beyond_classifiers
  heading: One classifier for tables, views and stacks
  method: MKLClassifier
  claims:
    - says: MKLClassifier leads five usual classifiers on the {group} tables
      published: a mean {by} point above the best, and a log loss no worse
      rule: classifier.leads_on_tables
      by: 1
      each: [{group: KEEL}, {group: wide}]
      section: on-tables
    - says: MKLClassifier's accuracy on {set}
      rule: at_least
      each:
        - {dataset: synthetic-xor, least: 95, section: on-tables}
        - {dataset: letter, least: 98.3}
        - {dataset: covtype, least: 86}
        - {dataset: aloi, least: 91}
        - {dataset: caltech101, least: 85.5, section: on-kernel-stacks}
      section: on-the-large-sets
    - says: MKLClassifier keeps up with tuned UNIFORM on LMKL-Net's sets
      published: at most {within} points behind on each
      rule: classifier.near_uniform
      within: 0.5
      from: [beyond_classifiers, lmklnet_binary, lmklnet_multiclass]
      section: on-the-large-sets
    - says: MKLClassifier keeps up with the best baseline on {set}
      published: at most {within} points behind
      rule: classifier.near_the_best
      within: 0.5
      from: [beyond_classifiers, lmmk_caltech101, lmmk_flowers17, lmmk_voc, lmmk_mts]
      each:
        - {dataset: caltech101}
        - {dataset: flowers17}
        - {dataset: voc2007}
        - {dataset: utkinect}
        - {dataset: auslan}
      section: on-kernel-stacks
    - says: MKLClassifier's time on a table of {case}
      published: at most {yardsticks} times a forest's
      rule: classifier.fits_within
      yardsticks: 3
      from: [classifier_speed]
      each: [{setting: 400x30, case: 400 by 30}, {setting: 200x20000, case: "200 by 20,000"}]
      section: time-and-memory
    - says: MKLClassifier's time on 20,000 rows
      published: at most {yardsticks} times a Cholesky factorisation's, in {megabytes:,} MB
      rule: classifier.fits_within
      yardsticks: 2
      megabytes: 4000
      from: [classifier_speed]
      where: {setting: 20000x20}
      section: time-and-memory
    - says: MKLClassifier's time and accuracy on 100,000 rows
      published: "{seconds} s in {megabytes:,} MB; no less accurate than on 20,000"
      rule: classifier.scales
      short: 20000x20
      long: 100000x20
      seconds: 180
      megabytes: 4000
      from: [classifier_speed]
      section: time-and-memory
    - says: MKLClassifier's memory to predict 100,000 rows
      published: within a tenth of that for 10,000
      rule: classifier.predicts_in_blocks
      growth: 1.1
      from: [classifier_speed]
      section: time-and-memory
    - says: "{method}'s accuracy on {set} from few channels"
      rule: classifier.on_few_kernels
      least: 96
      most: 20
      from: [beyond_svm]
      each:
        - {dataset: utkinect, setting: max_kernels=20, from: [beyond_classifiers]}
        - {dataset: utkinect, setting: "", method: LMMK+SVM}
        - {dataset: auslan, setting: "", method: LMMK+SVM, most: 16}
      section: with-few-kernels
    - published: on every set
      rule: classifier.against_libraries
      from: [beyond_peers]
      each:
        - {says: LMMK+SVM is as accurate as the better of himalaya and EasyMKL, by: accuracy}
        - {says: LMMK+SVM keeps fewer kernels than that peer, by: kernels}
        - {says: LMMK+SVM is faster than both peers, by: time}
      section: against-other-libraries

- page: beyond_pretrained
  heading: Kernels from pretrained networks
  section: accuracy
  claims:
    - says: LMMK with pretrained kernels on {set}
      rule: beyond.alone_or_with_svm
      each:
        - {dataset: caltech101, least: 92, published: 92% (the paper has 88.6%)}
        - {dataset: flowers17, least: 98, published: 98% (the paper has 93.8%)}
        - {dataset: voc2007, least: 69.4, strictly: true, published: above the paper's 69.4%}

- page: beyond_path
  heading: The λ path, and which kernels to keep
  claims:
    - says: A 20-point path costs few single fits of one round, as its points are
      published: at most 5 fits
      <<: &timed {rule: beyond.bounded, where: {setting: timing}, section: what-the-path-costs}
      value: seconds / fit_seconds
      most: 5
    - says: A 20-point path costs few default fits, which have three rounds
      published: at most 5 fits
      <<: *timed
      value: seconds / default_fit_seconds
      most: 5
    - says: Each point's objective equals a cold fit's
      published: within a millionth
      <<: *timed
      value: objective_difference
      most: 1.0e-6
      form: "{:.0e} on {}"
    - says: LMMK's n kernels predict as well as the better ranking's
      published: a mean lead of 0 points or more
      rule: beyond.chooses_as_well
      rivals: [mutual information, random forest]
      over: sets
      section: accuracy-against-n
    - says: Planted channels that are stable
      published: at least 90%
      <<: &stable
        rule: beyond.bounded
        from: [beyond_stability]
        by: setting
        form: "{:.1f} ({})"
        section: which-selections-can-be-trusted
      where: {method: stability, setting: [strong, weak, mixed]}
      value: 100 * (n_selected - n_false) / n_real
      least: 90
      form: "{:.0f}% ({})"
    - says: Noise channels that are stable, beside a signal
      published: at most 1 a run
      <<: *stable
      where: {method: stability, setting: [strong, weak, mixed, decoys]}
      value: n_false
      most: 1
    - says: Noise channels that are stable, when all is noise
      published: at most 1 a run
      <<: *stable
      where: {method: stability, setting: noise only}
      value: n_false
      most: 1

- page: beyond_selection
  heading: LMMK as a feature selector
  claims:
    - says: LMMK's 20 genes are more accurate than the best peer's
      published: "{by} points, as a mean over six sets"
      rule: beyond.leads_the_selectors
      where: {dataset: [colon, leukemia, lymphoma, lung_small, GLIOMA, nci9], setting: ""}
      by: 2
      section: twenty-columns
    - says: LMMK selects them faster than {rival}
      published: "{least} times as fast"
      rule: beyond.selects_faster
      rival: HSIC Lasso
      least: 3
      section: steadiness-and-speed
    - says: The command select is no slower than forward selection
      published: its time
      <<: &command {from: [select_speed], section: how-long-select-takes}
      rule: beyond.no_slower_than_forward_selection
    - says: It is quick on long tables and on wide ones
      published: "{most} s on two cores"
      <<: *command
      rule: beyond.bounded
      where: {setting: [62x2000, 250x120, 1500x10, 5000x10]}
      value: seconds
      by: setting
      most: 30
      form: "{:.1f} s on {}"
    - says: It keeps all the informative columns
      published: in every run with more rows than columns
      <<: *command
      rule: beyond.keeps_the_informative
      where: {method: reproduce select}

- page: beyond_gate
  heading: A gate that finds corrupt views
  where: {setting: [one noisy, one swapped]}
  claims:
    - says: The paper's gate finds the corrupt view
      <<: &finds
        published: AUC of {least} or more
        rule: beyond.bounded
        value: gate_auc
        by: setting
        least: 0.9
        form: "{:.2f} with {}"
        section: does-the-gate-find-the-corrupt-view
      where: {method: LMKL-Net}
    - says: The paper's gate beats no gate and LMKL
      <<: &helps
        published: under noise and under swaps
        rule: beyond.beats_in_each_setting
        rivals: {no gate: LMKL-Net (no gate), LMKL: LMKL}
        section: does-it-help
      method: LMKL-Net
    - says: Our agreement gate finds the corrupt view
      <<: *finds
      where: {method: LMKL-Net (agreement gate)}
    - says: Our agreement gate beats no gate and LMKL
      <<: *helps
      method: LMKL-Net (agreement gate)
