//! Changing a setting during a run.

use crate::base::{AtomicFile, Event, Result, SettingValue, Settings, ensure};
use crate::engine::Engine;

impl Engine {
    /// The settings as they are now.
    pub fn settings(&self) -> &Settings {
        &self.world.settings
    }

    /// Changes a setting, with immediate effect.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let mut settings = self.settings().clone();
        settings.set(name, value)?;
        let fixed = |settings: &Settings| (settings.output, settings.device_buffer);
        ensure!(
            fixed(&settings) == fixed(self.settings()),
            "{name} is read at the start; put it in hark.toml or use --set"
        );
        let (name, value) = (Settings::find(name)?.name, settings.get(name)?);
        // A save holds no settings, so a body sets them again in a load.
        if !self.repeats(&("setting", name), &value) || !self.pending.is_on_trial() {
            let old = std::mem::replace(&mut self.world.settings, settings);
            if old.units_per_meter != self.settings().units_per_meter {
                self.world.objects.actors.kind_mut().set_units_per_meter(self.world.settings.units_per_meter);
            }
            self.now_or_on_commit(move |engine| engine.apply_setting(name, value, &old));
        }
        Ok(())
    }

    fn apply_setting(&mut self, name: &str, value: SettingValue, old: &Settings) {
        let (settings, context) = (&self.world.settings, &mut self.playback.context);
        context.trace.record(|| Event::Setting { name, value: value.clone() });
        if old.enabled && !settings.enabled {
            self.playback.voices.let_go(context);
        }
        context.cache.configure(settings);
        if old.cd_music != settings.cd_music {
            self.cue_heard_music();
        }
        if name.starts_with("s_SoundInfo") && value != SettingValue::Number(0.0) {
            self.show_cache_info(name == "s_SoundInfo");
        }
    }

    /// Prints the cache report and writes its log file, as the settings ask.
    pub(crate) fn show_cache_info(&mut self, print: bool) {
        let Settings { sound_info, info_log, .. } = &self.world.settings;
        if *sound_info == 0 && info_log.is_empty() {
            return;
        }
        let report = self.cache_info(if *sound_info == 0 { 13 } else { *sound_info });
        let (text, trace) =
            (report.map(|report| report.to_string()).unwrap_or_default(), &mut self.playback.context.trace);
        if print && *sound_info != 0 {
            trace.say(Event::CacheInfo { text: &text });
        }
        if let Some(folder) = self.output_folder.as_ref().filter(|_| !info_log.is_empty())
            && let Err(error) = AtomicFile::save(&folder.join(info_log), text.as_bytes())
        {
            trace.error(&error);
        }
    }
}
