//! Binary PGM and PPM pictures.

const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
const LUMINANCE: [f32; 3] = [0.299, 0.587, 0.114];

pub struct Picture {
    width: usize,
    height: usize,
    /// Red, green and blue, from 0 to 1.
    pixels: Vec<[f32; 3]>,
}

/// Takes the next word of the header, and the one blank that ends it.
fn next_word<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    loop {
        *bytes = bytes.trim_ascii_start();
        let is_comment = bytes.starts_with(b"#");
        let ends = |byte: &u8| if is_comment { *byte == b'\n' } else { byte.is_ascii_whitespace() };
        let (word, rest) = bytes.split_at(bytes.iter().position(ends)?);
        *bytes = &rest[1..];
        if !is_comment {
            return std::str::from_utf8(word).ok();
        }
    }
}

impl Picture {
    pub fn parse(mut file: &[u8]) -> Result<Self, &'static str> {
        let channels = match next_word(&mut file) {
            Some("P5") => 1,
            Some("P6") => 3,
            _ => return Err("this is not a binary PGM or PPM picture"),
        };
        let mut number = || next_word(&mut file)?.parse::<u16>().ok().filter(|&n| n > 0);
        let (Some(width), Some(height), Some(white @ ..256)) = (number(), number(), number())
        else {
            return Err("the picture's header is damaged, or it has more than 8 bits a sample");
        };
        let (width, height) = (usize::from(width), usize::from(height));
        let samples = file.get(..width * height * channels).ok_or("the picture is cut short")?;
        let pixel = |own: &[u8]| [0, 1, 2].map(|c| f32::from(own[c % channels]) / f32::from(white));
        Ok(Self { width, height, pixels: samples.chunks(channels).map(pixel).collect() })
    }

    /// Resizes the picture into one plane for each channel.
    pub fn write_planes(&self, planes: &mut [f32], [channels, height, width]: [usize; 3]) {
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let colour = self.mean(cover(y, height, self.height), cover(x, width, self.width));
            for c in 0..channels {
                planes[(c * height + y) * width + x] = match channels {
                    1 => colour.iter().zip(LUMINANCE).map(|(part, weight)| part * weight).sum(),
                    _ => (colour[c] - IMAGENET_MEAN[c]) / IMAGENET_DEVIATION[c],
                };
            }
        }
    }

    fn mean(&self, rows: Range, columns: Range) -> [f32; 3] {
        let count = (rows.len() * columns.len()) as f32;
        let block = rows.flat_map(|y| &self.pixels[y * self.width..][columns.clone()]);
        block.fold([0.0; 3], |sum, pixel| [0, 1, 2].map(|c| sum[c] + pixel[c] / count))
    }
}

type Range = std::ops::Range<usize>;

/// The pixels, of `from` along an axis, that pixel `index` of `to` lies over.
fn cover(index: usize, to: usize, from: usize) -> Range {
    index * from / to..((index + 1) * from).div_ceil(to)
}
