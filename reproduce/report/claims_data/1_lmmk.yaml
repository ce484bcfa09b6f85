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
