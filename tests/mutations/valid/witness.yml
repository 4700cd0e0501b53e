- entry_type: violation_sequence
  metadata:
    format_version: "2.0"
    producer: {name: test, version: 1}
    task:
      input_files: [&file a.i]
      input_file_hashes: {a.i: "00"}
      specification: CHECK( init(main()), LTL(G ! call(reach_error())) )
      data_model: LP64
      language: C
  content:
  - segment:
    - waypoint: {type: branching, action: avoid, constraint: {value: "true"}, location: {line: 1}}
    - waypoint:
        type: function_return
        action: follow
        constraint: {value: '\result == 0x1.99999ap-4f', format: acsl_expression}
        location: {file_name: *file, line: 2, column: 57}
  - segment:
    - waypoint: {type: assumption, action: follow, constraint: {value: n == (-3)}, location: {line: 3}}
    - waypoint: {type: assumption, action: follow, constraint: {value: (u) == 7U}, location: {line: 4}}
    - waypoint: {type: target, action: follow, location: {file_name: a.i, line: 4, column: 44}}
