<?xml version="1.0" encoding="utf-8"?>
<PreloadData>
  <Platform PC="1" Xbox360="1" PS3="1">
    <Global>
      <File name="sounds/player/steps.fsb" stage="1" />
      <File name="sounds/ui/chime.wav" stage="1" />
    </Global>
    <Level name="walk">
      <File name="sounds/forest/forest.fsb" />
      <Localization>
        <Folder name="guide" />
      </Localization>
    </Level>
    <Level name="cutscene">
      <File name="sounds/forest/forest.fsb" />
    </Level>
    <Level name="battle">
      <File name="sounds/battle/guns.fsb" />
      <File name="sounds/battle/explosions.fsb" />
      <File name="sounds/battle/tank.fsb" />
      <File name="sounds/forest/forest.fsb" />
    </Level>
  </Platform>
  <GameHints>
    <enter_cave>
      <File name="sounds/cave/cave.fsb" />
    </enter_cave>
    <pistol_fp>
      <File name="sounds/weapons/pistol.fsb" />
      <File name="sounds/weapons/handling.fsb" />
    </pistol_fp>
    <pistol_3p>
      <File name="sounds/weapons/pistol.fsb" />
    </pistol_3p>
    <anim_sequence_ambush>
      <File name="sounds/battle/tank.fsb" />
      <File name="sounds/battle/explosions.fsb" />
    </anim_sequence_ambush>
  </GameHints>
</PreloadData>
