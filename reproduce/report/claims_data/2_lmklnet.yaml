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
