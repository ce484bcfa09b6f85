title: reproduce
author: the reproduce developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "reruns", "reproduce", "tests", "notebooks/*.py"]

execute:
  # A kept cache would key on cell source alone, and show old numbers after a record changes.
  # `reproduce book` fills a new one for each build.
  execute_notebooks: force
  timeout: 600
  stderr_output: error

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  config:
    # Jupyter Book's own list, less Thebe, which needs a network and puts an error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.autosummary
      - sphinx.ext.napoleon
      - sphinx.ext.viewcode
      - reproduce.batch.website
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_render_markdown_format: myst
    myst_heading_anchors: 3
    autosummary_generate: false
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_default_options:
      members: true
      # scikit-learn writes these into every estimator.
      exclude-members: >-
        set_fit_request, set_predict_request, set_predict_proba_request, set_score_request,
        set_decision_function_request, set_transform_request
    napoleon_custom_sections: [[Attributes, params_style]]
    strip_signature_backslash: true # keeps the last sign of names such as weights_
    html_copy_source: false
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: []
      use_download_button: false # each notebook has its own, under its title
      secondary_sidebar_items: []
