<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
{%- for (owner, name, ty) in self::KEYS %}
 <key id="{{ name }}" for="{{ owner }}" attr.name="{{ name }}" attr.type="{{ ty }}">
  {%- if ty == "boolean" %}<default>false</default>{% endif -%}
 </key>
{%- endfor %}
 <graph edgedefault="directed">
  <data key="witness-type">{% if witness.violation.is_some() %}violation{% else %}correctness{% endif %}_witness</data>
  <data key="sourcecodelang">C</data>
  <data key="producer">{{ self::PRODUCER }} {{ self::VERSION }}</data>
  <data key="specification">{{ witness.specification }}</data>
  {%- if let Some(file) = witness.files.first() %}
  <data key="programfile">{{ file.name }}</data>
  {%- if let Some(hash) = file.hash %}
  <data key="programhash">{{ hash }}</data>
  {%- endif %}
  {%- endif %}
  <data key="architecture">{% if witness.is_32_bit %}32{% else %}64{% endif %}bit</data>
  <data key="creationtime">{{ time }}</data>
  <node id="n0"><data key="entry">true</data></node>
  {%- for (location, constraint) in edges %}
  <node id="n{{ loop.index }}">{% if loop.last %}<data key="violation">true</data>{% endif %}</node>
  <edge source="n{{ loop.index0 }}" target="n{{ loop.index }}">
   {%- if let Some(file) = location.file %}
   <data key="originfile">{{ file }}</data>
   {%- endif %}
   <data key="startline">{{ location.line }}</data>
   {%- if let Some(constraint) = constraint %}
   <data key="assumption">{{ constraint.expression }};</data>
   {%- if let Some(callee) = constraint.callee %}
   <data key="assumption.resultfunction">{{ callee }}</data>
   {%- endif %}
   {%- endif %}
  </edge>
  {%- endfor %}
 </graph>
</graphml>
