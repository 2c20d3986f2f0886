"""People detectors: OpenCV's HOG as the small one, and DETR as the strong one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.errors import InputError, require
from vecsim.model.arrays import Floats
from vecsim.readers.video import Pixels
from vecsim.scenario.video import DETR_LOWEST_SCORE, DETR_ON_HUB, Detector
from vecsim.video.threads import one_thread

Look = Callable[[Pixels], tuple[Floats, Floats]]
"""An RGB picture to its people: boxes as (left, top, width, height) in its pixels, and their scores."""

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)

# The published weights name their ResNet-50 as timm does. Transformers has the same network under other
# names, and using that spares users timm and a torchvision that must match their build of torch.
TIMM_TO_TRANSFORMERS = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"downsample\.0\.": "shortcut.convolution.",
    r"downsample\.1\.": "shortcut.normalization.",
    **{rf"\.conv{i + 1}\.": f".layer.{i}.convolution." for i in range(3)},
    **{rf"\.bn{i + 1}\.": f".layer.{i}.normalization." for i in range(3)},
    **{rf"\.layer{i + 1}\.": f".encoder.stages.{i}.layers." for i in range(4)},
}
RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


@contextmanager
def running(detector: Detector) -> Iterator[Look]:
    """A detector on one thread, so that its CPU time is its work and holds no waiting for other threads."""
    cv2 = require("cv2", "video")
    model = _hog(cv2) if detector.model == "hog" else _detr(detector.weights, detector.precision)
    with one_thread(cv2.getNumThreads, cv2.setNumThreads), model as look:

        def look_scaled(picture: Pixels) -> tuple[Floats, Floats]:
            rows, columns = picture.shape[:2]
            scale = (detector.height or rows) / rows
            size = round(columns * scale), round(rows * scale)
            method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
            boxes, scores = look(cv2.resize(picture, size, interpolation=method))
            return boxes / scale, scores

        yield look_scaled


@contextmanager
def _hog(cv2: Any) -> Iterator[Look]:
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())

    def look(picture: Pixels) -> tuple[Floats, Floats]:
        if picture.shape[0] < hog.winSize[1] or picture.shape[1] < hog.winSize[0]:
            return np.empty((0, 4)), np.empty(0)
        windows, scores = hog.detectMultiScale(picture, winStride=(8, 8), scale=1.05)
        boxes = np.array(windows, float).reshape(-1, 4)
        # The 64 x 128 window holds a margin of 16 pixels around the person, and annotations hold none.
        margin = boxes[:, 2:] * (16 / 64, 16 / 128)
        return boxes + np.hstack([margin, -2 * margin]), np.array(scores, float).ravel()

    yield look


@contextmanager
def _detr(weights: Path | None, precision: str) -> Iterator[Look]:
    torch = require("torch", "detr")
    model, person = _load_detr(weights)
    dtype = getattr(torch, precision)
    # The heads stay in float32: bfloat16 would round a box's edges to several pixels.
    body = model.model.to(dtype=dtype, memory_format=torch.channels_last)

    def look(picture: Pixels) -> tuple[Floats, Floats]:
        pixels = torch.from_numpy((picture / np.float32(255) - IMAGENET_MEAN) / IMAGENET_STD)
        queries = body(pixels.permute(2, 0, 1)[None].to(dtype)).last_hidden_state[0].float()
        scores = model.class_labels_classifier(queries).softmax(-1)[:, person].double().numpy()
        boxes = model.bbox_predictor(queries).sigmoid().double().numpy() * np.tile(picture.shape[1::-1], 2)
        boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes[scores >= DETR_LOWEST_SCORE], scores[scores >= DETR_LOWEST_SCORE]

    with one_thread(torch.get_num_threads, torch.set_num_threads), torch.inference_mode():
        yield look


def _load_detr(weights: Path | None) -> tuple[Any, int]:
    """The network, and the number of its class for people."""
    transformers, safetensors = require("transformers", "detr"), require("safetensors", "detr")
    source = str(weights or DETR_ON_HUB)
    try:
        with _quiet(transformers.logging):
            config = transformers.DetrConfig.from_pretrained(source)
            from_timm = config.backbone_config.model_type == "timm_backbone"
            if from_timm:
                config.backbone_config = _resnet_like(transformers, config)
            model, loading = transformers.DetrForObjectDetection.from_pretrained(
                source,
                config=config,
                key_mapping=TIMM_TO_TRANSFORMERS if from_timm else None,
                use_safetensors=True,
                output_loading_info=True,
            )
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        advice = "" if weights else " Without the hub, name a folder with the model under 'weights'."
        raise InputError(f"cannot load DETR from {source}: {str(error).splitlines()[0]}{advice}") from None
    # Transformers would fill the gaps with random numbers.
    if missing := loading["missing_keys"]:
        raise InputError(
            f"{source} is not a whole DETR: it lacks {len(missing)} weights, such as {min(missing)}"
        )
    labels = {name.casefold(): number for number, name in config.id2label.items()}
    if (person := labels.get("person", labels.get("pedestrian"))) is None:
        raise InputError(f"the DETR in {source} has no class named 'person' or 'pedestrian'")
    return model, person


def _resnet_like(transformers: Any, config: Any) -> Any:
    name = config.backbone_config.backbone
    if name not in RESNET_DEPTHS or config.dilation:
        raise ValueError(f"its backbone must be one of {', '.join(RESNET_DEPTHS)}, without dilation.")
    return transformers.ResNetConfig(depths=RESNET_DEPTHS[name], out_features=["stage4"])


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
