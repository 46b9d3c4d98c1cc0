"""Chooses among boxes in an image, and draws one at random."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright import Input, Output
from opwright_functions._arguments import require
from opwright_functions._op_calls import or_op
from opwright_functions._types import ScoreT, SignedT
from opwright_functions.random._seeds import seed_attrs
from opwright_ops import SampleDistortedBoundingBoxV2Result, raw_ops


@or_op("NonMaxSuppressionV5")
def non_max_suppression_with_scores(
    boxes: Input[ScoreT],
    scores: Input[ScoreT],
    max_output_size: Input[np.int32],
    iou_threshold: Input[ScoreT] = 0.5,
    score_threshold: Input[ScoreT] = -math.inf,
    soft_nms_sigma: Input[ScoreT] = 0.0,
    name: str | None = None,
) -> tuple[Output[np.int32], Output[ScoreT]]:
    """Chooses boxes from the best score down, and drops or weakens those that overlap a chosen one.

    Args:
        boxes: A row for each box, with the y and x of two opposite corners.
        scores: The score of each box.
        max_output_size: The most boxes to choose.
        iou_threshold: A box is dropped if its intersection over union with a chosen one is higher.
        score_threshold: A box is dropped unless its score is higher.
        soft_nms_sigma: If it is above 0, an overlap lowers a box's score instead, the more the
            smaller this is.
        name: A name for the node, in a graph.

    Returns:
        The positions of the chosen boxes, and their final scores.
    """
    chosen = raw_ops.NonMaxSuppressionV5(
        boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma, name=name
    )
    return chosen.selected_indices, chosen.selected_scores


@or_op("SampleDistortedBoundingBoxV2")
def sample_distorted_bounding_box(
    image_size: Input[SignedT],
    bounding_boxes: Input[np.float32],
    seed: int = 0,
    min_object_covered: Input[np.float32] = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBoxV2Result[SignedT]:
    """Draws a random crop of an image that shows enough of one of its objects.

    Args:
        image_size: The image's height, width and number of channels.
        bounding_boxes: The objects' boxes by batch and box, in fractions of the image's sides.
        seed: Any number but 0 makes the draws repeatable.
        min_object_covered: How much of some box the crop must hold.
        aspect_ratio_range: The bounds of its width over its height, by default 0.75 and 1.33.
        area_range: The bounds of its share of the image, by default 0.05 and 1.
        max_attempts: After how many failed draws to give the whole image, by default 100.
        use_image_if_no_bounding_boxes: Whether the whole image is the object if there is no box.
        name: A name for the node, in a graph.

    Returns:
        The start and size of the crop, as `slice` takes them, and the crop as a box.
    """
    require(
        seed is None or isinstance(seed, int | np.integer),
        "sample_distorted_bounding_box",
        "the third argument is the seed, an integer; give min_object_covered= by keyword",
    )
    attrs: dict[str, Any] = {
        "aspect_ratio_range": aspect_ratio_range,
        "area_range": area_range,
        "max_attempts": max_attempts,
        "use_image_if_no_bounding_boxes": use_image_if_no_bounding_boxes,
    }
    return raw_ops.SampleDistortedBoundingBoxV2(
        image_size,
        bounding_boxes,
        min_object_covered,
        **attrs | seed_attrs(seed or None),
        name=name,
    )


ENDPOINTS = {
    non_max_suppression_with_scores: ["image.non_max_suppression_with_scores"],
    sample_distorted_bounding_box: ["image.sample_distorted_bounding_box"],
}
