//! A host's limits, as `-list resource` prints them.

pub struct Resources(pub String);

impl Resources {
    /// `None` if there is no such limit.
    pub fn text(&self, name: &str) -> Option<&str> {
        let value = self.0.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(": "));
        value.filter(|&value| value != "unlimited")
    }

    /// Reads values such as `256MiB` and `1.5GP`.
    fn amount(&self, name: &str) -> Option<f64> {
        let text = self.text(name)?;
        let (number, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
        // A lone P is for pixels.
        let prefix = unit.chars().next().filter(|_| unit != "P");
        let power = prefix.and_then(|prefix| "KMGTPE".find(prefix)).map_or(0, |index| index as i32 + 1);
        Some(number.parse::<f64>().ok()? * if unit.contains('i') { 1024f64 } else { 1000f64 }.powi(power))
    }

    /// About the most megapixels at which an operation's source and result both stay out of a disk cache.
    pub fn megapixels(&self, pixel_bytes: usize) -> f64 {
        let [memory, map, area] =
            ["Memory", "Map", "Area"].map(|name| self.amount(name).unwrap_or(f64::INFINITY));
        let [memory, map] = [memory, map].map(|bytes| bytes / pixel_bytes as f64);
        // Both are in memory, both are mapped files, or there is one of each.
        ((memory / 2.0).min(area).max(map / 2.0).max(memory.min(area).min(map))) / 1e6
    }
}
