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
