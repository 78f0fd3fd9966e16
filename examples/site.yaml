# A Site of site.proto, with one rule broken.
country: NO
version: 1.10
backends:
- &first
  host: a.example
  port: 8080
  weight: 3
- <<: *first
  host: b.example
  weight: 0  # Drained.
