"""What is known about each named corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Named:
    """A named corpus.

    Attributes
    ----------
    task, description, credit, terms : str
    files : dict
        The file or folder of each split.
    sizes : dict
        The official number of examples in each split.
    options : dict
        How to read the files.
    url : str
        Where the downloads lie.
    checksums : dict
        The SHA-256 of each download, by its path under `url`.
    is_bundled : bool
    """

    task: str
    description: str
    credit: str
    terms: str
    files: Mapping[str, str]
    sizes: Mapping[str, int] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    url: str = ""
    checksums: Mapping[str, str] = field(default_factory=dict)
    is_bundled: bool = False


def _sample(task: str, description: str, file: str, **options: Any) -> Named:
    files = {"train": file}
    return Named(task, description, "model-written", "MIT", files, {}, options, is_bundled=True)


_GITHUB = "https://raw.githubusercontent.com"
_EMOTIONS = (
    "admiration amusement anger annoyance approval caring confusion curiosity desire "
    "disappointment disapproval disgust embarrassment excitement fear gratitude grief joy love "
    "nervousness optimism pride realization relief remorse sadness surprise neutral"
)
_CLASSIFICATION = _sample("classification", "Bundled short texts", "classification.csv")

CATALOG = {
    "sample": _CLASSIFICATION,
    "sample-classification": _CLASSIFICATION,
    "sample-multilabel": _sample(
        "multilabel", "Bundled texts with several labels", "multilabel.csv", label_sep="|"
    ),
    "sample-tagging": _sample("tagging", "Bundled sentences with entities", "tagging.conll"),
    "sample-pos": _sample(
        "tagging", "Bundled sentences with parts of speech", "tagging.conll", tag_column=1
    ),
    "sample-segmentation": _sample("segmentation", "Bundled Thai sentences", "segmentation.txt"),
    "sample-qa": _sample("qa", "Bundled passages with questions", "qa.json"),
    "ag_news": Named(
        "classification",
        "News in 4 topics",
        "A. Gulli; Zhang, Zhao and LeCun",
        "non-commercial use",
        files={"train": "train.csv", "test": "test.csv"},
        sizes={"train": 120_000, "test": 7_600},
        options={"label": 0, "text": [1, 2]},
        url=f"{_GITHUB}/mhjabreel/CharCnn_Keras/master/data/ag_news_csv/",
        checksums={
            "train.csv": "76a0a2d2f92b286371fe4d4044640910a04a803fdd2538e0f3f29a5c6f6b672e",
            "test.csv": "521465c2428ed7f02f8d6db6ffdd4b5447c1c701962353eb2c40d548c3c85699",
        },
    ),
    "banking77": Named(
        "classification",
        "Banking questions in 77 intents",
        "PolyAI",
        "CC BY 4.0",
        files={"train": "train.csv", "test": "test.csv"},
        sizes={"train": 10_003, "test": 3_080},
        url=f"{_GITHUB}/PolyAI-LDN/task-specific-datasets/master/banking_data/",
        checksums={
            "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
            "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
        },
    ),
    "20newsgroups": Named(
        "classification",
        "Usenet posts from 20 groups, with their headers",
        "K. Lang; J. Rennie",
        "see the source",
        files={"train": "20news-bydate-train", "test": "20news-bydate-test"},
        sizes={"train": 11_314, "test": 7_532},
        options={"encoding": "latin-1"},
        url="http://qwone.com/~jason/20Newsgroups/",
        checksums={
            "20news-bydate.tar.gz": (
                "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610"
            ),
        },
    ),
    "goemotions": Named(
        "multilabel",
        "Reddit comments with 28 emotions",
        "Demszky et al.",
        "Apache 2.0",
        files={"train": "train.tsv", "val": "dev.tsv", "test": "test.tsv"},
        sizes={"train": 43_410, "val": 5_426, "test": 5_427},
        options={
            "header": False,
            "text": 0,
            "label": 1,
            "label_sep": ",",
            "label_names": _EMOTIONS.split(),
        },
        url="https://github.com/google-research/google-research/raw/master/goemotions/data/",
        checksums={
            "train.tsv": "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
            "dev.tsv": "575489c079c9de1097062a01738f998590d6b7ead66dd1c9fd1d2ba01fd8bc62",
            "test.tsv": "0587b2dd8b27b97352adbfc3fb083d46005c8946657fdc2b1ca8b1cc7f1f8be4",
        },
    ),
    "sms_spam": Named(
        "classification",
        "Text messages, spam or not, with many duplicates",
        "Almeida and Gómez Hidalgo",
        "see the readme in the download",
        files={"train": "SMSSpamCollection"},
        sizes={"train": 5_574},
        options={"format": "tsv", "header": False, "quotes": False, "label": 0, "text": 1},
        url="http://archive.ics.uci.edu/ml/machine-learning-databases/00228/",
        checksums={
            "smsspamcollection.zip": (
                "1587ea43e58e82b14ff1f5425c88e17f8496bfcdb67a583dbff9eefaf9963ce3"
            ),
        },
    ),
    "conll2000": Named(
        "tagging",
        "Phrase chunks in English news",
        "Tjong Kim Sang and Buchholz",
        "see the source",
        files={"train": "train.txt", "test": "test.txt"},
        sizes={"train": 8_936, "test": 2_012},
        url="https://github.com/teropa/nlp/raw/master/resources/corpora/conll2000/",
        checksums={
            "train.txt": "82033cd7a72b209923a98007793e8f9de3abc1c8b79d646c50648eb949b87cea",
            "test.txt": "73b7b1e565fa75a1e22fe52ecdf41b6624d6f59dacb591d44252bf4d692b1628",
        },
    ),
    "conll2003": Named(
        "tagging",
        "Named entities in English news; needs your own copy",
        "Tjong Kim Sang and De Meulder",
        "Reuters text, not to be redistributed",
        files={"train": "eng.train", "val": "eng.testa", "test": "eng.testb"},
        sizes={"train": 14_041, "val": 3_250, "test": 3_453},
    ),
    "wnut17": Named(
        "tagging",
        "Rare named entities in social media",
        "Derczynski et al.",
        "CC BY 4.0",
        files={
            "train": "wnut17train.conll",
            "val": "emerging.dev.conll",
            "test": "emerging.test.annotated",
        },
        sizes={"train": 3_394, "val": 1_009, "test": 1_287},
        url=f"{_GITHUB}/leondz/emerging_entities_17/master/",
        checksums={
            "wnut17train.conll": (
                "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5"
            ),
            "emerging.dev.conll": (
                "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8"
            ),
            "emerging.test.annotated": (
                "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0"
            ),
        },
    ),
    "ud_english_ewt": Named(
        "tagging",
        "Parts of speech in English web text",
        "Universal Dependencies 2.16",
        "CC BY-SA 4.0",
        files={
            "train": "en_ewt-ud-train.conllu",
            "val": "en_ewt-ud-dev.conllu",
            "test": "en_ewt-ud-test.conllu",
        },
        sizes={"train": 12_544, "val": 2_001, "test": 2_077},
        url=f"{_GITHUB}/UniversalDependencies/UD_English-EWT/r2.16/",
        checksums={
            "en_ewt-ud-train.conllu": (
                "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b"
            ),
            "en_ewt-ud-dev.conllu": (
                "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6"
            ),
            "en_ewt-ud-test.conllu": (
                "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd"
            ),
        },
    ),
    "best": Named(
        "segmentation",
        "Five million Thai words in four genres",
        "NECTEC",
        "CC BY-NC-SA 3.0",
        files={},
        url="https://archive.org/download/best_dataset/",
        checksums={
            "data.zip": "009386ea03aab2abd194bcb3b86c01b81038f460296c447ce2c0e561d3eca64f",
        },
    ),
    "mypos": Named(
        "segmentation",
        "Burmese sentences cut into words",
        "Htike, Pa, Thu et al.",
        "CC BY-NC-SA 4.0",
        files={"train": "train10.nopipe.word", "test": "otest.nopipe.word"},
        sizes={"train": 10_000, "test": 1_000},
        options={"format": "spaces"},
        url=f"{_GITHUB}/ye-kyaw-thu/myPOS/8f715697516b4d8aaf28172bb8936a8c91aa3ff6/"
        "corpus-draft-ver-1.0/data/",
        checksums={
            "t10/train10.nopipe.word": (
                "315c2fd6f90df31a02702a3aee92f4470c5061fb350639e7ecfa7a6dcb7ec533"
            ),
            "otest.nopipe.word": (
                "1e18d6f187d3f1e462bff9821bcf8650ce1dba1a32f949b9a4d339afa53b98eb"
            ),
        },
    ),
    "squad": Named(
        "qa",
        "SQuAD 1.1: questions on Wikipedia articles",
        "Rajpurkar et al.",
        "CC BY-SA 4.0",
        files={"train": "train-v1.1.json", "test": "dev-v1.1.json"},
        sizes={"train": 87_599, "test": 10_570},
        url="https://rajpurkar.github.io/SQuAD-explorer/dataset/",
        checksums={
            "train-v1.1.json": "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
            "dev-v1.1.json": "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
        },
    ),
    "squad_v2": Named(
        "qa",
        "SQuAD 2.0: also questions without an answer",
        "Rajpurkar, Jia and Liang",
        "CC BY-SA 4.0",
        files={"train": "train-v2.0.json", "test": "dev-v2.0.json"},
        sizes={"train": 130_319, "test": 11_873},
        url="https://rajpurkar.github.io/SQuAD-explorer/dataset/",
        checksums={
            "train-v2.0.json": "68dcfbb971bd3e96d5b46c7177b16c1a4e7d4bdef19fb204502738552dede002",
            "dev-v2.0.json": "80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8",
        },
    ),
}
