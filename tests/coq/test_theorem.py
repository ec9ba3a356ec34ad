"""Coq checks the proof of the certificate's theorem, and the proof rests on the standard library alone.

Statement.v is the claim. `_CoqProject` lists the files of its proof, each after those that it needs.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.skipif(shutil.which("coqc") is None, reason="Coq is not installed"),
    pytest.mark.xdist_group("coq"),
]

HERE = Path(__file__).parent
OPTIONS, *FILES = (HERE / "_CoqProject").read_text(encoding="utf-8").splitlines()

# The standard library builds its real numbers and their calculus on these.
STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}

# Each proof with its type written out, so that a proof of something else does not pass.
THEOREM = "Soundness.soundness : statement"
EXAMPLE = (
    "Example.example : let _ := Example.coin in let _ := Example.flat in "
    "well_posed /\\ checked /\\ q < 1 /\\ Pr projection_acts <= 1 / 100"
)


class CoqError(Exception):
    pass


def coqc(folder, name, *options):
    command = ["coqc", "-q", "-noglob", *OPTIONS.split(), *options, name]
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    if result.returncode:
        raise CoqError(result.stderr)
    return result.stdout


def assumptions(folder, claim):
    """All that Coq lists as taken on trust: axioms, admitted proofs, and checks that were switched off."""
    module = claim.partition(".")[0]
    (folder / "Audit.v").write_text(
        f"From Certificate Require Import Statement.\nFrom Certificate Require {module}.\n"
        f"Definition audited := {claim}.\nPrint Assumptions audited.\n",
        encoding="utf-8",
    )
    heading, *entries = re.findall(r"^\S+", coqc(folder, "Audit.v"), re.MULTILINE)
    assert heading == "Axioms:"
    return set(entries)


def damage(file, right, wrong):
    text = file.read_text(encoding="utf-8")
    assert text.count(right) == 1
    file.write_text(text.replace(right, wrong), encoding="utf-8")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coq")
    for name in FILES:
        shutil.copy(HERE / name, folder)
        coqc(folder, name)
    return folder


def test_every_file_is_compiled():
    assert sorted(FILES) == sorted(file.name for file in HERE.glob("*.v"))


@pytest.mark.parametrize("claim", [THEOREM, EXAMPLE], ids=["theorem", "example"])
def test_the_proof_assumes_only_the_standard_axioms(compiled, claim):
    assert assumptions(compiled, claim) <= STANDARD_AXIOMS


def test_an_admitted_lemma_and_a_new_axiom_are_caught(compiled, tmp_path):
    shutil.copytree(compiled, tmp_path, dirs_exist_ok=True)
    proof = tmp_path / "Soundness.v"
    damage(proof, "Qed.\nEnd Coupling.", "Admitted.\nEnd Coupling.\nAxiom wish : forall X : Prop, X.")
    damage(proof, "now apply drift_holds", "apply wish")
    coqc(tmp_path, proof.name)
    assert assumptions(tmp_path, THEOREM) - STANDARD_AXIOMS == {"Soundness.bounds_for", "Soundness.wish"}


@pytest.mark.parametrize(
    ("right", "wrong", "fails"),
    [
        pytest.param("INR (n_ k) * a k * h k ** p", "INR (n_ k) * a k * h k ** p / 2", "Exit.v", id="q"),
        pytest.param("ψ_ o / p •", "ψ_ o / (2 * p) •", "Drift.v", id="(M)"),
    ],
)
def test_a_wrong_constant_in_the_statement_breaks_the_proof(tmp_path, right, wrong, fails):
    for name in FILES:
        shutil.copy(HERE / name, tmp_path)
    damage(tmp_path / "Statement.v", right, wrong)
    for name in FILES[: FILES.index(fails)]:
        coqc(tmp_path, name, "-vos")  # their statements alone
    with pytest.raises(CoqError, match=rf'File "\./{fails}", line \d+'):
        coqc(tmp_path, fails, "-vok")
