//! Changing a setting during a run.

use super::{Engine, Setter};
use crate::base::{AtomicFile, Event, Result, SettingValue, Settings, ensure};

impl Engine {
    /// The settings as they are now.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes a setting, with immediate effect.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.set(name, value)?;
        let fixed = |settings: &Settings| (settings.output, settings.device_buffer);
        ensure!(
            fixed(&settings) == fixed(&self.settings),
            "{name} is read at the start; put it in hark.toml or use --set"
        );
        let (name, value) = (Settings::find(name)?.name, settings.get(name)?);
        if !self.repeats(Setter::Named("setting", name.into()), &value) {
            let old = std::mem::replace(&mut self.settings, settings);
            self.later(move |engine| engine.apply_setting(name, value, &old));
        }
        Ok(())
    }

    fn apply_setting(&mut self, name: &str, value: SettingValue, old: &Settings) {
        self.io.trace.record(|| Event::Setting { name, value: value.clone() });
        if old.enabled && !self.settings.enabled {
            self.voices.let_go(&mut self.io);
        }
        self.io.cache.configure(&self.settings);
        if old.units_per_meter != self.settings.units_per_meter {
            self.measure_ambients();
        }
        if old.cd_music != self.settings.cd_music {
            self.cue_heard_music();
        }
        if name.starts_with("s_SoundInfo") && value != SettingValue::Number(0.0) {
            self.show_cache_info(name == "s_SoundInfo");
        }
    }

    /// Prints the cache report and writes its log file, as the settings ask.
    pub(crate) fn show_cache_info(&mut self, print: bool) {
        let Settings { sound_info, info_log, .. } = &self.settings;
        if *sound_info == 0 && info_log.is_empty() {
            return;
        }
        let text = self.cache_info(if *sound_info == 0 { 13 } else { *sound_info }).map(|report| report.to_string());
        let text = text.unwrap_or_default();
        if print && *sound_info != 0 {
            self.io.trace.say(Event::CacheInfo { text: &text });
        }
        if !info_log.is_empty()
            && !self.isolated
            && let Err(error) = AtomicFile::save(&self.root.join(info_log), text.as_bytes())
        {
            self.io.trace.error(&error);
        }
    }
}
