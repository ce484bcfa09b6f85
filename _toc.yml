format: jb-book
root: book/index
parts:
  - caption: Start
    chapters:
      - file: book/install
      - file: notebooks/quickstart
      - file: book/claims
  - caption: LMMK
    chapters:
      - file: book/lmmk
      - file: notebooks/lmmk_caltech101
      - file: notebooks/lmmk_descriptor_weights
      - file: notebooks/lmmk_voc
      - file: notebooks/lmmk_flowers17
      - file: notebooks/lmmk_mts
      - file: notebooks/lmmk_hyperparameters
      - file: notebooks/lmmk_local
      - file: notebooks/lmmk_speed
  - caption: LMKL-Net
    chapters:
      - file: book/lmklnet
      - file: notebooks/lmklnet_binary
      - file: notebooks/lmklnet_multiclass
      - file: notebooks/lmklnet_caltech101
      - file: notebooks/lmklnet_curves
      - file: notebooks/lmklnet_gates
      - file: notebooks/lmklnet_timing
  - caption: Both papers
    chapters:
      - file: notebooks/image_descriptors
      - file: book/baselines
      - file: book/errata
      - file: book/bibliography
  - caption: Your own data
    chapters:
      - file: book/your_files
      - file: book/classifying
      - file: book/selecting
      - file: notebooks/your_data
  - caption: Beyond the papers
    chapters:
      - file: notebooks/beyond_classifiers
      - file: notebooks/beyond_pretrained
      - file: notebooks/beyond_path
      - file: notebooks/beyond_selection
      - file: notebooks/beyond_gate
  - caption: Manual
    chapters:
      - file: book/data
      - file: book/rerun
      - file: book/gpu
      - file: book/extending
      - file: book/developing
      - file: book/api
