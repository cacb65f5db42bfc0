from models.networks.detector import DetectorNetwork
from models.networks.roi import RoiNetwork
from models.networks.views import ViewNetwork

Network = DetectorNetwork | RoiNetwork | ViewNetwork

NETWORKS: dict[str, type[Network]] = {
    "detector": DetectorNetwork,
    "roi": RoiNetwork,
    "views": ViewNetwork,
}
