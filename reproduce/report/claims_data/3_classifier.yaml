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
