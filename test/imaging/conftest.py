import cv2
import numpy as np
import pytest


def _draw(
    centre=(250.0, 230.0),
    radius=170.0,
    bore=0.4,
    *,
    bore_shift=(0.0, 0.0),
    aspect=1.0,
    tilt=0.0,
    lobes=0,
    depth=0.1,
    stripes=0,
    turn=0.0,
    part=200,
    background=30,
    slope=0.0,
    shadow=0.0,
    size=(480, 520),
):
    """A grey photo of a part whose geometry is known exactly."""
    rows, columns = np.mgrid[: size[0], : size[1]]

    def polar(x, y):
        z = (columns - x + 1j * (rows - y)) * np.exp(-1j * tilt)
        z = (z.real / aspect**0.5 + 1j * z.imag * aspect**0.5) * np.exp(1j * tilt)
        return np.abs(z), np.angle(z) - turn

    distance, angle = polar(*centre)
    edge = radius * (1 - depth * (1 - np.cos(lobes * angle)) / 2)
    cover = np.clip(edge - distance + 0.5, 0, 1)
    if bore:
        cover *= np.clip(polar(*np.add(centre, bore_shift))[0] - bore * radius + 0.5, 0, 1)
    behind = background + slope * (columns / size[1] - 0.5)
    behind = behind * (1 - shadow * cv2.GaussianBlur(np.roll(cover, (9, 9), (0, 1)), (0, 0), 8))
    band = (distance > 0.65 * radius) & (distance < 0.9 * radius)
    face = part + (25 * np.tanh(3 * np.cos(stripes * angle)) * band if stripes else 0)
    noise = np.random.default_rng(0).normal(0, 2, size)
    return np.clip(behind + cover * (face - behind) + noise, 0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def draw():
    return _draw
