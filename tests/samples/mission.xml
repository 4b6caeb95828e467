<?xml version="1.0" encoding="utf-8"?>
<Mission>
  <Objects>
    <Entity Name="Start" EntityClass="SpawnPoint" Pos="1,2,3" Rotate="1,0,0,0"/>
    <Entity Name="Café" EntityClass="SoundEventSpot" EntityId="1" ParentId="4" Scale="2,2,2">
      <Properties soundName="town:café:murmur" bPlay="1"/>
    </Entity>
    <Entity Name="Wind" EntityClass="AmbientVolume" EntityId="2">
      <Properties soundName="town:air:wind" OuterRadius="8"/>
    </Entity>
    <Entity Name="Hall" EntityClass="ReverbVolume" EntityId="3">
      <Properties reverbpresetReverbPreset="hall"/>
    </Entity>
    <Entity Name="Shape" EntityId="4">
      <Area Height="4">
        <Points><Point Pos="0,0,0"/><Point Pos="9,0,0"/><Point Pos="9,9,0"/></Points>
        <Entities><Entity Id="2"/><Entity Id="3"/></Entities>
      </Area>
    </Entity>
    <Entity Name="Gate" EntityClass="ProximityTrigger" EntityGuid="{0A-0B-0C-0D}">
      <Properties DimX="3" EnterDelay="0.5" PlaySequence="Intro"/>
      <EventTargets><EventTarget Target="1" SourceEvent="Enter" Event="Play"/></EventTargets>
      <FlowGraph>
        <Nodes>
          <Node Id="1" Class="entity:ProximityTrigger" GraphEntity="0"/>
          <Node Id="2" Class="Time:Delay"><Inputs delay="1.5"/></Node>
          <Node Id="3" Class="Sound:PlaySoundEvent"><Inputs sound_SoundEvent="town:alarms:bell" Volume="128"/></Node>
          <Node Id="4" Class="HUD:Flash"/>
        </Nodes>
        <Edges>
          <Edge nodeOut="1" portOut="Enter" nodeIn="2" portIn="in"/>
          <Edge nodeOut="2" portOut="out" nodeIn="3" portIn="PlayTrigger"/>
          <Edge nodeOut="2" portOut="out" nodeIn="4" portIn="Show" enabled="0"/>
        </Edges>
      </FlowGraph>
    </Entity>
  </Objects>
  <Sequence Name="Intro" StartTime="0" EndTime="2" Flags="5">
    <Nodes>
      <Node EntityGUID="0C0B0A">
        <Track paramType="Sound"><Key time="0" filename="town:gate:creak" Duration="1"/></Track>
        <Track paramType="Event"><Key time="1" event="open" eventValue="wide"/></Track>
      </Node>
    </Nodes>
  </Sequence>
</Mission>
