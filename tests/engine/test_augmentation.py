import numpy as np
import pytest

from regtool.engine.augmentation import Augmentation, augment

HEIGHT, WIDTH = 28, 40


def sources(**settings):
    """Warps images whose two channels are their own coordinates, so each pixel shows where it came from."""
    grid = np.moveaxis(np.indices((HEIGHT, WIDTH), np.float32), 0, -1)
    X = np.tile(grid.ravel(), (600, 1))
    augment(X, Augmentation((HEIGHT, WIDTH, 2), **settings), np.random.default_rng(0))
    return X.reshape(-1, HEIGHT, WIDTH, 2), grid


def test_flip_mirrors_half_of_the_images_left_to_right():
    warped, grid = sources(flip=True)
    mirrored, same = ((warped == own).all(axis=(1, 2, 3)) for own in (grid[:, ::-1], grid))
    assert (mirrored | same).all()
    assert mirrored.mean() == pytest.approx(0.5, abs=0.06)


def test_translate_is_a_share_of_each_side():
    warped, grid = sources(translate=0.2)
    shifts = (warped - grid)[:, 14, 20]
    np.testing.assert_allclose([shifts.min(0), shifts.max(0)], [[-5.6, -8], [5.6, 8]], rtol=0.02)


def test_rotate_is_in_degrees_and_keeps_lengths():
    warped, _ = sources(rotate=30)
    step = warped[:, 14, 21] - warped[:, 14, 20]
    assert np.abs(np.degrees(np.arctan2(step[:, 0], step[:, 1]))).max() == pytest.approx(30, abs=0.5)
    np.testing.assert_allclose(np.hypot(*step.T), 1, atol=1e-4)


@pytest.mark.parametrize(("setting", "steps"), [({"zoom": 0.2}, (1 / 1.2, 1 / 0.8)), ({"crop": 0.7}, (0.7, 1))])
def test_zoom_and_crop_scale_within_their_bounds(setting, steps):
    warped, _ = sources(**setting)
    step = (warped[:, 14, 21] - warped[:, 14, 20])[:, 1]
    np.testing.assert_allclose([step.min(), step.max()], steps, atol=0.01)


def test_distort_moves_pixels_smoothly_by_about_one_in_28():
    warped, grid = sources(distort=1)
    shifts = (warped - grid)[:, 6:-6, 6:-6, 0]
    assert shifts.std() == pytest.approx(1, abs=0.05)
    assert np.diff(shifts, axis=2).std() < 0.3


def test_noise_has_the_given_deviation():
    X = np.zeros((200, 50), np.float32)
    augment(X, Augmentation(noise=0.3), np.random.default_rng(0))
    assert X.std() == pytest.approx(0.3, abs=0.01)
