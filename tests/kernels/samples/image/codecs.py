import numpy as np

from kernels import draw_files
from kernels.catalogue import sample, scenario
from kernels.draw_files import bmp, gif, jpeg, png, webp


def contents(draw, data):
    return np.array(draw.choice(b"", b"no image", data[:30]) if draw.rarely() else data, object)


def channels(draw, *usual):
    return draw.integer(1, 4) if draw.rarely() else draw.choice(0, *usual)


def jpeg_options(draw):
    options = {"channels": channels(draw, 1, 3), "ratio": draw.choice(1, 1, 1, 2, 4, 8)}
    options["dct_method"] = draw.choice("", "", "INTEGER_FAST", "INTEGER_ACCURATE")
    options["fancy_upscaling"] = options["dct_method"] != "INTEGER_FAST" or draw.flag()
    return options | (draw.choice({"ratio": 3}, {"dct_method": "FLOAT"}) if draw.rarely() else {})


@sample("DecodeJpeg")
def decode_jpeg(draw):
    data = draw.choice(png, gif, bmp)(draw) if draw.rarely() else jpeg(draw)
    return {"contents": contents(draw, data), **jpeg_options(draw)}


@sample("DecodeAndCropJpeg")
def crop(draw):
    options = jpeg_options(draw)
    # TensorFlow interpolates colors from the window alone, which shows in its outer columns.
    size = 24 * options["ratio"], 35 * options["ratio"]
    data = jpeg(draw, size, may_subsample=not options["fancy_upscaling"])
    window = [draw.integer(0, 17), draw.integer(0, 20), draw.size(1, 8), draw.size(1, 16)]
    return {"contents": contents(draw, data), "crop_window": np.array(window, np.int32), **options}


@sample("ExtractJpegShape")
def jpeg_shape(draw):
    return {"contents": contents(draw, jpeg(draw)), "output_type": draw.dtype("output_type")}


@sample("DecodePng")
def decode_png(draw):
    data = (draw.choice(jpeg, gif) if draw.rarely() else png)(draw)
    arguments = {"contents": contents(draw, data), "channels": channels(draw, 1, 3, 4)}
    return arguments | {"dtype": draw.dtype("dtype")}


@sample("DecodeGif")
def decode_gif(draw):
    return {"contents": contents(draw, (draw.choice(jpeg, png) if draw.rarely() else gif)(draw))}


@sample("DecodeBmp")
def decode_bmp(draw):
    data = (png if draw.rarely() else bmp)(draw)
    return {"contents": contents(draw, data), "channels": channels(draw, 3, 4)}


@sample("DecodeWebP")
def decode_webp(draw):
    return {"contents": contents(draw, webp(draw)), "channels": draw.choice(0, 0, 0, 3)}


@sample("DecodeImage")
def decode_image(draw):
    return {
        "contents": contents(draw, draw.choice(jpeg, png, gif, bmp, webp)(draw)),
        "channels": draw.choice(0, 0, 0, 1, 3),
        "dtype": draw.dtype("dtype"),
        "expand_animations": draw.flag(),
    }


@scenario("EncodePng")
def encode_png(draw, raw):
    shape = (
        *draw.choice((), (), (2,)),
        draw.size(),
        draw.size(),
        draw.integer(1, 4 + draw.rarely()),
    )
    image = draw.tensor(shape, np.uint8, high=255)  # Of uint16, TensorFlow keeps only one byte.
    files = raw.EncodePng(image=image, compression=draw.integer(-1, 9 + draw.rarely()))
    flat = raw.Reshape(tensor=files, shape=[-1])
    last = raw.GatherV2(params=flat, indices=len(shape) - 3, axis=0)
    return [raw.Shape(input=files), raw.DecodePng(contents=last)]


@sample("EncodeJpeg")
def encode_jpeg(draw):
    return {
        "image": draw_files.pixels(draw, 4 if draw.rarely() else draw.choice(1, 3, 3)),
        "format": draw.choice("rgb", "grayscale") if draw.rarely() else "",
        "quality": 101 if draw.rarely() else draw.choice(0, 50, 95, 100),
        "progressive": draw.flag(),
        "optimize_size": draw.flag(),
        "chroma_downsampling": draw.flag(),
        "density_unit": draw.choice("in", "cm"),
        "x_density": draw.choice(1, 72, 300),
        "xmp_metadata": draw.choice("", "<é/>"),
    }


@sample("EncodeJpegVariableQuality")
def encode_jpeg_variable_quality(draw):
    return {
        "images": draw_files.pixels(draw, 4 if draw.rarely() else draw.choice(1, 3, 3)),
        "quality": np.int32(101 if draw.rarely() else draw.choice(0, 50, 95, 100)),
    }
