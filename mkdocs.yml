# `make docs`. docs/build_site.py puts the guides and the generated reference before these sections.
site_name: poker-env
site_dir: build/manual
strict: true
use_directory_urls: false  # so that the pages open from the folder, with no server
exclude_docs: "*.py\n__pycache__/"
extra_css: [site.css]
hooks: [docs/build_site.py]
nav:
  - Rules and layouts: [rules.md, observations.md, glossary.md]
  - Methods and results: [algorithms.md, strength.md, performance.md]
  - The project: [changelog.md, architecture.md, step.md, development.md]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false  # the browser would fetch it
  navigation_depth: 3
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., engine, agents]
          options:
            allow_inspection: false  # the source is read and never run, so no dependency need be installed
            preload_modules: [poker_engine, poker_agents]
            extensions: ["docs/build_site.py:Docstrings"]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list
            line_length: 90
