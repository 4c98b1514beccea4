"""SMILES as sanitised RDKit molecules, reduced to their neutral parent."""

import re
from typing import Any

from gq_dist.errors import InputError
from gq_dist.formats.interface import BadRecord
from gq_dist.graphs.limits import MAX_ORDER

_LONGEST = 64 * MAX_ORDER
_SALT_METAL = r"\[\d*(?:Li|Na|K|Rb|Cs|Mg|Ca|Sr|Ba)(?![a-z])"
_HAS_SALT_METAL = re.compile(_SALT_METAL).search
_MAY_BE_SALT = re.compile(rf"[.+]|-\d*(?::\d+)?\]|{_SALT_METAL}").search
_NITRO = re.compile(r"\[N\+\]\((?:=O\)\[O-\]|\[O-\]\)=O)|\[O-\]\[N\+\]\(=O\)|O=\[N\+\]\(\[O-\]\)")
_EXTENSION = re.compile(r"\s+\|.*\|")  # CXSMILES: coordinates, labels and stereo groups


def require_rdkit(label: str) -> None:
    try:
        import rdkit.Chem  # noqa: F401
    except ImportError:
        raise InputError(
            f"Reading the molecules in {label} needs RDKit: pip install 'gq_dist[chem]'."
        ) from None


def may_be_salt(smiles: str) -> bool:
    """Judged from the text, so that a record that is its own parent costs nothing more."""
    return bool(_MAY_BE_SALT(smiles) and _MAY_BE_SALT(_NITRO.sub("", smiles)))


class SmilesParser:
    """Gives the graph that `MolFromSmiles` gives, without perceiving stereo and hybridisation."""

    def __init__(self) -> None:
        from rdkit import Chem
        from rdkit.Chem.MolStandardize import rdMolStandardize

        self._chem = Chem
        self._syntax_only = Chem.SmilesParserParams()
        self._syntax_only.sanitize = self._syntax_only.removeHs = False
        unused = "SETCONJUGATION", "SETHYBRIDIZATION", "CLEANUPCHIRALITY", "CLEANUPATROPISOMERS"
        self._steps = Chem.SANITIZE_ALL ^ sum(getattr(Chem, f"SANITIZE_{s}", 0) for s in unused)
        self._disconnector = rdMolStandardize.MetalDisconnector()
        self._chooser = rdMolStandardize.LargestFragmentChooser(preferOrganic=True)
        self._uncharger = rdMolStandardize.Uncharger()
        self._charged = Chem.MolFromSmarts("[!+0]")

    def molecule(self, smiles: str) -> Any:
        if len(smiles) > _LONGEST:
            raise BadRecord(
                f"the SMILES has {len(smiles):,} characters; the limit is {_LONGEST:,}, and "
                f"{MAX_ORDER:,} atoms"
            )
        if not _is_one_word(smiles):
            smiles = _EXTENSION.sub("", smiles)
            if not _is_one_word(smiles):
                raise BadRecord(_not_smiles(smiles))
        molecule = self._chem.MolFromSmiles(smiles, self._syntax_only)
        if molecule is None:
            raise BadRecord(_not_smiles(smiles))
        if len(smiles) > MAX_ORDER and (order := molecule.GetNumHeavyAtoms()) > MAX_ORDER:
            raise BadRecord(f"the molecule has {order:,} atoms; the limit is {MAX_ORDER:,}")
        try:
            if "[H" in smiles:
                return self._chem.RemoveHs(molecule)
            self._chem.SanitizeMol(molecule, self._steps)
        except (ValueError, RuntimeError) as error:
            raise BadRecord(f"RDKit rejects {_quoted(smiles)}: {one_line(error)}") from None
        return molecule

    def is_valid(self, smiles: str) -> bool:
        try:
            self.molecule(smiles)
        except BadRecord:
            return False
        return True

    def parent(self, smiles: str, molecule: Any) -> tuple[Any, str | None]:
        """The largest organic fragment, neutral where it can be, and its SMILES if it differs."""
        try:
            parent = molecule
            if has_metal := _HAS_SALT_METAL(smiles):
                parent = self._disconnector.Disconnect(parent)
            if has_metal or "." in smiles:
                parent = self._chooser.choose(parent)
            parent = self._uncharger.uncharge(parent)
            if self._counts(parent) == self._counts(molecule):
                return molecule, None
            self._chem.SanitizeMol(parent)
            return parent, self._chem.MolToSmiles(parent)
        except (ValueError, RuntimeError) as error:
            raise BadRecord(
                f"RDKit cannot reduce {_quoted(smiles)} to its parent, which --keep-salts would "
                f"skip: {one_line(error)}"
            ) from None

    def _counts(self, molecule: Any) -> tuple[int, int]:
        """Atoms and charged atoms. Reducing a molecule lowers one of them."""
        charged = molecule.GetSubstructMatches(self._charged, maxMatches=MAX_ORDER)
        return molecule.GetNumAtoms(), len(charged)


def _is_one_word(text: str) -> bool:
    """RDKit silently stops at a space or a stray character."""
    return text.isascii() and text.isprintable() and text != "" and " " not in text


def _not_smiles(text: str) -> str:
    return f"{_quoted(text)} is not valid SMILES" if text else "the SMILES is blank"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")
