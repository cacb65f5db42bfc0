from huggingface_hub import hf_hub_download
from huggingface_hub.utils.tqdm import disable_progress_bars
from safetensors.torch import load_file

from models.errors import InputError
from models.networks.trunk import Trunk


def load_imagenet_weights(trunk: Trunk) -> None:
    """Download the trunk's published weights. Only training needs them."""
    disable_progress_bars()
    try:
        weights = load_file(hf_hub_download(trunk.layout.checkpoint, "model.safetensors"))
    except OSError as error:
        raise InputError(
            f"{trunk.layout.checkpoint} cannot be downloaded from huggingface.co. "
            "To train without a network, use --start-from."
        ) from error
    # A grey image is a colour image with three equal channels.
    weights["conv_stem.weight"] = weights["conv_stem.weight"].sum(1, keepdim=True)
    trunk.load_state_dict({name: weights[name] for name in trunk.state_dict()})
