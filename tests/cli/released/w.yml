- entry_type: 'violation_sequence'
  metadata:
    format_version: '2.0'
    uuid: '569fda3f-e2b1-4736-b128-768a338687da'
    creation_time: '2027-01-02T17:30:13Z'
    producer:
      name: 'fpverify'
      version: '0.1.0'
    task:
      input_files:
      - 'absorb.c'
      input_file_hashes:
        absorb.c: '282d4bb047e0101d0522e544be474d839dacd2bbeec90ee7a9df7dca47a06a4c'
      specification: 'CHECK( init(main()), LTL(G ! call(reach_error())) )'
      data_model: 'LP64'
      language: 'C'
  content:
  - segment:
    - waypoint:
        type: 'function_return'
        action: 'follow'
        constraint:
          value: "\\result == 35264990.0f"
          format: 'acsl_expression'
        location:
          file_name: 'absorb.c'
          line: 6
          column: 37
  - segment:
    - waypoint:
        type: 'target'
        action: 'follow'
        location:
          file_name: 'absorb.c'
          line: 8
          column: 5
