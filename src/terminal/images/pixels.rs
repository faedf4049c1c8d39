//! Decoded pixels, and the limits on them.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{DynamicImage, ImageReader, RgbaImage};
use sha2::{Digest, Sha256};

use super::Picture;

/// More than the largest window has, and than most cameras.
pub const MAX_PIXELS: u64 = 25_000_000;
/// That many pixels with no compression, in base64.
pub const MAX_ENCODED_BYTES: usize = 128 << 20;
pub const TOO_LARGE: &str = "it has more than 25,000,000 pixels or 128 MiB";
pub const MALFORMED: &str = "its data could not be decoded";
/// Programs leave anything in the bits that end a chunk, and terminals do not look at them.
const CHUNKS: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    NO_PAD.with_decode_allow_trailing_bits(true),
);
const HASH_BYTES: usize = 6;
const PREVIEW_SIDE: u32 = 480;
/// With more, a preview without transparency is a JPEG.
const MAX_EXACT_PIXELS: u32 = 10_000;

pub struct Pixels(RgbaImage);

pub fn check_size(width: u64, height: u64) -> Result<(), &'static str> {
    match width.saturating_mul(height) {
        0 => Err("it has no pixels"),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(TOO_LARGE),
    }
}

pub fn append_base64(text: &[u8], bytes: &mut Vec<u8>) -> Result<(), &'static str> {
    if bytes.len() / 3 * 4 + text.len() > MAX_ENCODED_BYTES {
        return Err(TOO_LARGE);
    }
    let padding = text.iter().rev().take_while(|byte| **byte == b'=').count();
    CHUNKS
        .decode_vec(&text[..text.len() - padding], bytes)
        .map_err(|_| MALFORMED)
}

impl Picture {
    pub fn could_have_hash(text: &str) -> bool {
        let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        text.len() == HASH_BYTES * 2 && text.bytes().all(is_digit)
    }
}

impl Pixels {
    pub fn from_rgba(width: u32, height: u32, bytes: Vec<u8>) -> Result<Self, &'static str> {
        RgbaImage::from_raw(width, height, bytes)
            .map(Self::new)
            .ok_or(MALFORMED)
    }

    pub fn from_rgb(width: u32, height: u32, bytes: Vec<u8>) -> Result<Self, &'static str> {
        let opaque = image::RgbImage::from_raw(width, height, bytes).ok_or(MALFORMED)?;
        Ok(Self(DynamicImage::from(opaque).into_rgba8()))
    }

    /// A PNG, JPEG, TIFF or the first frame of a GIF.
    pub fn from_file(bytes: &[u8]) -> Result<Self, &'static str> {
        let reader = || {
            let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
            reader.map_err(|_| MALFORMED)
        };
        let (width, height) = reader()?.into_dimensions().map_err(|_| MALFORMED)?;
        check_size(width.into(), height.into())?;
        let decoded = reader()?.decode().map_err(|_| MALFORMED)?;
        Ok(Self::new(decoded.into_rgba8()))
    }

    /// Encoders differ in the colour that they give to what cannot be seen.
    fn new(mut image: RgbaImage) -> Self {
        for pixel in image.as_chunks_mut::<4>().0 {
            if pixel[3] == 0 {
                *pixel = [0; 4];
            }
        }
        Self(image)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// As much of that rectangle as there is.
    pub fn part(&self, [x, y, width, height]: [u32; 4]) -> Result<Self, &'static str> {
        let part = image::imageops::crop_imm(&self.0, x, y, width, height).to_image();
        check_size(part.width().into(), part.height().into())?;
        Ok(Self(part))
    }

    pub fn picture(&self) -> Picture {
        let (width, height) = self.0.dimensions();
        let digest = Sha256::new()
            .chain_update(width.to_be_bytes())
            .chain_update(self.0.as_raw())
            .finalize();
        let hash = digest[..HASH_BYTES].iter();
        Picture {
            width,
            height,
            hash: hash.map(|byte| format!("{byte:02x}")).collect(),
            preview: self.preview().unwrap_or_default(),
        }
    }

    fn preview(&self) -> image::ImageResult<String> {
        let (width, height) = self.0.dimensions();
        let divisor = width.max(height).div_ceil(PREVIEW_SIDE);
        let (width, height) = (width.div_ceil(divisor), height.div_ceil(divisor));
        let small = match divisor {
            1 => self.0.clone(),
            _ => image::imageops::thumbnail(&self.0, width, height),
        };
        let is_opaque = small.pixels().all(|pixel| pixel[3] == u8::MAX);
        let mut file = Vec::new();
        let format = if is_opaque && width * height > MAX_EXACT_PIXELS {
            let opaque = DynamicImage::from(small).into_rgb8();
            opaque.write_with_encoder(JpegEncoder::new(&mut file))?;
            "jpeg"
        } else {
            small.write_with_encoder(PngEncoder::new(&mut file))?;
            "png"
        };
        Ok(format!("image/{format};base64,{}", STANDARD.encode(file)))
    }
}
