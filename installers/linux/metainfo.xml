<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>$app_id</id>
  <!-- AppStream requires a licence for this file. It does not cover the program. -->
  <metadata_license>CC0-1.0</metadata_license>
  <name>Wordlathe</name>
  <summary>$summary</summary>
  <description>
    <p>
      Chat with, translate with, tune and inspect language models on your own computer. See why each token
      was chosen, move an option and watch the text change, and compare settings side by side.
    </p>
    <p>The network is used only when you ask for a model.</p>
  </description>
  <launchable type="desktop-id">wordlathe.desktop</launchable>
  <provides>
    <binary>wordlathe</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="$version" date="$date"/>
  </releases>
</component>
