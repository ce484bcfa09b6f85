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

- heading: Claims that no experiment here tests
  paper: LMMK
  claims:
    - says: On images, LMMK wins because it separates classes locally
      published: §4.4, as an explanation
      rule: untested
      why: it does not win on our images; local separation is tested on synthetic data
      link: lmmk_local
