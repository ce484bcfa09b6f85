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
