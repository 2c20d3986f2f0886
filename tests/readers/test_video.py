import sys

import av
import cv2
import numpy as np
import pytest

from tests.video import films
from vecsim.errors import InputError
from vecsim.readers import video
from vecsim.readers.video import VideoFile

FORMATS = [
    ("a.mp4", "libx264", {}),
    ("a.mp4", "libx264", {"movflags": "faststart"}),
    ("a.mkv", "libx264", {}),
    ("a.webm", "libvpx", {}),
    ("a.avi", "mpeg4", {}),
    ("a.avi", "libx264", {}),
    ("a.flv", "flv", {}),
]
WITHOUT_A_LENGTH = [
    ("a.ts", "libx264", {}),
    ("a.h264", "libx264", {}),
    ("a.mpg", "mpeg2video", {}),
    ("a.wmv", "wmv2", {}),
    ("a.y4m", "rawvideo", {}),
]


def read(path):
    with VideoFile(path) as file:
        return list(file)


def packets(path):
    with av.open(str(path)) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS + WITHOUT_A_LENGTH)
def test_every_frame_and_byte_is_read(tmp_path, name, codec, options):
    path = films.write(tmp_path / name, films.shots({9}, 30), 25, codec, **options)
    frames = read(path)
    assert len(frames) == 30
    assert sum(frame.size_bytes for frame in frames) == sum(packet.size for packet in packets(path))


def test_a_frame_gets_its_own_bytes_though_packets_come_in_another_order(tmp_path):
    path = films.write(tmp_path / "a.mp4", films.shots({9}, 30))
    stored = [(packet.pts, packet.size) for packet in packets(path)]
    assert stored != sorted(stored)
    assert [frame.size_bytes for frame in read(path)] == [size for _, size in sorted(stored)]


def test_an_intra_frame_of_a_stream_without_times_has_its_own_bytes(tmp_path):
    frames = read(films.write(tmp_path / "a.h264", films.shots((), 270, grain=0)))
    (intra,) = [index for index, frame in enumerate(frames[1:]) if frame.image.key_frame]
    assert np.argmax([frame.size_bytes for frame in frames[1:]]) == intra


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
@pytest.mark.parametrize("where", ["header", "inside a frame", "between frames"])
def test_a_truncated_file_is_refused(tmp_path, name, codec, options, where):
    path = films.write(tmp_path / name, films.noise(30), 10, codec, **options)
    start = packets(path)[24].pos
    size = {"header": 60, "inside a frame": start + 40, "between frames": start}[where]
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match="truncated"):
        read(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path, name):
    source = films.write(tmp_path / "silent.mp4", films.noise(10))
    with av.open(str(source)) as silent, av.open(str(tmp_path / name), "w") as both:
        picture, sound = both.add_stream_from_template(silent.streams.video[0]), both.add_stream("aac", 8000)
        for packet in packets(source):
            packet.stream = picture
            both.mux(packet)
        samples = av.AudioFrame.from_ndarray(np.zeros((2, 24_000), np.float32), "fltp", "stereo")
        samples.sample_rate, samples.pts = 8000, 0
        both.mux([*sound.encode(samples), *sound.encode()])
    assert len(read(tmp_path / name)) == 10


def test_frames_that_an_edit_list_hides_are_neither_read_nor_missed(tmp_path):
    source = films.write(tmp_path / "whole.mp4", films.shots({}, 30))
    with av.open(str(source)) as whole, av.open(str(tmp_path / "a.mp4"), "w") as trimmed:
        stream = trimmed.add_stream_from_template(whole.streams.video[0])
        for packet in packets(source):
            second = int(1 / packet.time_base)
            packet.stream, packet.pts, packet.dts = stream, packet.pts - second, packet.dts - second
            trimmed.mux(packet)
    sizes = [[frame.size_bytes for frame in read(path)] for path in (source, tmp_path / "a.mp4")]
    assert sizes[1] == sizes[0][10:]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"time,x,y\n" * 500, "not a video"),
        ("a.txt", b"some words\n" * 500, "not a video"),
        ("a.png", cv2.imencode(".png", films.noise(1)[0])[1].tobytes(), "not a video"),
        ("a.mp4", b"ffconcat version 1.0\nfile real.mp4\n", "not a video"),
    ],
    ids=["empty", "table", "text", "picture", "playlist"],
)
def test_what_is_not_a_video_is_refused(tmp_path, name, content, message):
    films.write(tmp_path / "real.mp4", films.noise(2))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        sound = container.add_stream("aac", 8000)
        samples = av.AudioFrame.from_ndarray(np.zeros((2, 8000), np.float32), "fltp", "stereo")
        samples.sample_rate, samples.pts = 8000, 0
        container.mux([*sound.encode(samples), *sound.encode()])
    with pytest.raises(InputError, match="no video stream"):
        read(tmp_path / "a.mp4")


def test_a_missing_file_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "a.mp4")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"pip install .*\[video\]"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_limits(tmp_path, monkeypatch, name):
    path = films.write(tmp_path / name, films.noise(10))
    monkeypatch.setattr(video, "MAX_FRAMES", 9)
    with pytest.raises(InputError, match="over 9 frames"):
        read(path)
    monkeypatch.setattr(video, "MAX_SIDE", 63)
    with pytest.raises(InputError, match="64 x 48 pixels"):
        read(path)


@pytest.mark.parametrize(
    ("codec", "pixels"), [("ffv1", "yuv420p10le"), ("ffv1", "bgr0"), ("ffv1", "yuv444p")]
)
def test_brightness_is_alike_in_every_pixel_format(tmp_path, codec, pixels):
    picture = next(films.shots({}, 1, shape=(50, 70), grain=0))
    (frame,) = read(films.write(tmp_path / "a.mkv", [picture], 10, codec, pixels))
    assert np.abs(frame.planes()[0] - (16 + picture / 255 * 219)).mean() < 2


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phones_video_is_turned_as_opencv_turns_it(tmp_path, rotation):
    path = films.write(tmp_path / "a.mp4", films.shots({}, 2), rotation=rotation)
    _, expected = cv2.VideoCapture(str(path)).read()
    assert np.abs(read(path)[0].rgb().astype(int) - expected).mean() < 2


def test_a_change_of_resolution_keeps_the_first(tmp_path):
    parts = [films.write(tmp_path / f"{n}.h264", films.noise(40, (n, 64))).read_bytes() for n in (48, 32)]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    shapes = [frame.planes()[0].shape for frame in read(tmp_path / "a.h264")]
    assert len(shapes) == 80
    assert len(set(shapes)) == 1
