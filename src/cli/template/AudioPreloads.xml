<?xml version="1.0" encoding="utf-8"?>
<PreloadData>
  <Global>
    <File name="sounds/hum.wav" />
  </Global>
  <GameHints>
    <tower>
      <File name="sounds/bell.wav" />
    </tower>
  </GameHints>
</PreloadData>
