<?xml version="1.0"?>
<!-- The paths are those of a checkout of SV-Benchmarks, linked here as `sv-benchmarks`. -->
<benchmark tool="toolinfo.fpverify" timelimit="900 s" memlimit="15 GB" cpuCores="2">
  <resultfiles>witness.*</resultfiles>
  <option name="--witness">witness.yml</option>
  <option name="--witness">witness.graphml</option>
  <rundefinition name="sv-comp"/>
  <tasks name="ReachSafety-Floats">
    <includesfile>sv-benchmarks/c/Floats.set</includesfile>
    <propertyfile>sv-benchmarks/c/properties/unreach-call.prp</propertyfile>
  </tasks>
</benchmark>
