site_name: dynproto
site_description: A Protocol Buffers runtime in which the schema is data
site_dir: build/manual
# The built folder can then be opened without a server.
use_directory_urls: false
hooks: [scripts/manual.py]
watch: [dynproto]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: null
            filters: ["!^_", "^__(call|enter|iter)__$"]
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

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

# scripts/manual.py adds each page that is not listed to the Guide, and fills in the Reference.
nav:
  - Start: index.md
  - Tutorials:
      - tutorials/load-a-schema.md
      - tutorials/write-a-tool.md
      - tutorials/fuzz-a-program.md
  - Guide:
      - messages.md
      - formats.md
      - schemas.md
      - descriptors.md
      - typed.md
      - tools.md
      - configs.md
      - looking-inside.md
      - raw.md
      - command-line.md
      - fuzzing.md
      - drop-in.md
      - from-google-protobuf.md
      - records.md
      - arrow.md
      - datasets.md
      - kafka.md
      - grpc.md
  - Reference: []
  - About:
      - performance.md
      - limits.md
      - architecture.md
      - contributing.md
