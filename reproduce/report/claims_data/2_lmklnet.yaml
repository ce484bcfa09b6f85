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
