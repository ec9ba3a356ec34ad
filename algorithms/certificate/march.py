"""Candidates for any schedule, by a march back from the horizon. Soundness never depends on this part.

V is centred on the mean path, so it measures only the noise. With X_s the ψ term of (M) in the coordinates of
e, and a dissipation Q that is centred there too, the P at the start of a panel solves

    E[Hᵀ(P + Δ)_s′·H | s] − P_s = −(Q + (1 + surplus)·X_s).

X depends on P, so the solve is repeated until X settles. The least value of V is its *base*. A base that
falls pays for the noise at no cost to q, but must first have been raised. So it is raised just far enough to
keep each h below one cap. A design is tried on a rough grid of knots, and the best is marched on a finer one.
"""

import contextlib
import math
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.certificate import draft
from algorithms.certificate.draft import FAILURES, NO_TRIAL, Draft, Pair, Panel, Score, Trial, lowest
from algorithms.certificate.dynamics import Dynamics, Piece, units_of
from algorithms.certificate.mean_path import MeanPath
from algorithms.certificate.verify import PAIRS, by_state
from algorithms.moments.solver import Solver
from algorithms.moments.transitions import Transitions
from algorithms.updates.run import Run

FINENESS = 2.5  # of the last grid, against the rough one
SPLIT, MOST_SPLIT = 2, 6  # how far halving may multiply the knots of a forecast, and of a certificate
SETTLED = 0.15  # X has settled once it changes by less than this share of what (M) has to spare
CUSHION = 0.03  # a base is at least this times p² times the most that one step adds to V, or ψ runs away


class TooManyKnotsError(np.linalg.LinAlgError):
    """P cannot follow the stepsizes closely enough, whatever the design. A slow chain needs short panels."""


class MarchDesign(NamedTuple):
    """The choices that the search tunes, the most telling first. All are positive, and p is 1 + `order`."""

    order: float = 6.0
    w_weight: float = 0.03  # of ‖w‖² in V, beside ‖θ‖²
    base: float = 0.15  # the least base, as a share of the noise that V gathers
    depth: float = 0.9  # of the falls of V that L cuts short, in units of 1/(p − 1)
    room: float = 1.0  # how far θ's ball reaches beyond the mean path, as a share of that path's reach
    constant_rate: float = 3.0  # Z's rate for the last entry of e, in units of the slowest rate
    sharing: float = 0.75  # Z shares out the cross terms by the rates to this power
    surplus: float = 0.07  # of X, so that X need not settle fully
    steadying: float = 1.4  # X drags V's centre off the mean path, and this many times its pull is undone
    haste: float = 0.025  # slow directions of P may shrink at this rate over t,
    growth: float = 0.6  # and by the exponential of this over the run


HEAVY = MarchDesign(w_weight=0.015, base=0.04, depth=1.5, sharing=1, surplus=0.04, steadying=0.3, haste=0.003)
FIRST_DESIGNS = (
    MarchDesign(),
    MarchDesign(order=3.5, depth=1.2),
    MarchDesign(order=1.7, w_weight=0.1, base=0.3, depth=1.5, sharing=0.85, steadying=1, haste=0.01),
    *(HEAVY._replace(order=order) for order in (1.2, 0.7, 0.35, 0.1)),
)


class Knot(NamedTuple):
    """A knot and the panel that follows it, in which (M) at rate g[i] charges noise[i] besides the base."""

    t: int
    P: Floats
    X: Floats
    spare: Floats  # what (M) should have to spare on (θ, w)
    base: float
    floor: float  # of the base
    length: int = 0
    g: Floats = np.zeros(1)
    noise: Floats = np.zeros(1)
    panel: Panel | None = None

    def with_base(self, base: float, scale: float = 1) -> "Knot":
        return self._replace(P=_with_base(scale * self.P, base), base=base)

    def base_for(self, later: Floats | float, cap: Floats | float) -> Floats:
        """The least base here that keeps c/g below each cap, for the best g."""
        length, later = float(max(self.length, 1)), np.asarray(later)[..., None]
        rise = length * (self.noise + self.g * (later - np.asarray(cap)[..., None]))
        rise = np.where(rise <= 0, rise, rise / (1 - length * self.g).clip(0))
        return np.maximum(self.floor, (later + rise).min(axis=-1))

    def charge(self, p: float, base: Floats | float, later: Floats | float) -> tuple[Floats, Floats]:
        """a and h, as forecast for other bases."""
        base, later = np.asarray(base)[..., None] * (1 + 1e-9), np.asarray(later)[..., None]
        c = self.noise + (later - base) / float(max(self.length, 1)) + self.g * np.maximum(base, later)
        return draft.cheapest(p, self.g, c)

    def cheapest_base(self, p: float, later: float, cap: float) -> float:
        """c/g may pass its cap, where that adds less to q than a large rise of the base would."""
        bases = self.base_for(later, cap * np.geomspace(1, 2, 15))
        a, h = self.charge(p, bases, later)
        costs = (1 + (bases - later).clip(0) / cap) ** p + float(self.length) * a * (h / cap) ** p
        return float(bases[0 if bases[0] < later + 0.2 * cap else np.argmin(costs)])


class Sweep(NamedTuple):
    """`noise` is the most that V gathers besides its base, and `cap` is on c/g."""

    design: MarchDesign
    knots: Sequence[Knot]
    noise: float = 0.0
    cap: float = 0.0


class March:
    """Everything is in the user's units, but for what the solvers take and give."""

    first_factors = MarchDesign(1.4, 1 / 2.5, 1 / 2.5, 1 / 1.4, 1 / 2, 3, 1.2, 1 / 2.5, 1.4, 1 / 5, 1 / 3)

    def __init__(self, run: Run, dynamics: Dynamics, least_energy: float) -> None:
        self.run, self.dynamics, self.spent = run, dynamics, 0.0
        self.law = run.system.chain.process.stationary
        self.units, self.path = (
            np.outer(*[units_of(run.system, run.model.scale)] * 2),
            MeanPath(run, dynamics),
        )
        self.solver, self.schedule = cache(partial(Solver, Transitions.of(run.system))), run.scaled_schedule
        # Steady candidates do better with heavy tails at constant stepsizes.
        self.first_designs = list(FIRST_DESIGNS[: 2 if run.schedule.is_constant else None])
        if run.radii.w < math.inf and (rooms := np.array(run.radii) - self.path.reach).min() > 0:
            weight = np.clip(
                0.6 * (rooms[0] / rooms[1]) ** 2, 0.005, 2
            )  # one level of V should meet both balls
            self.first_designs[:0] = (MarchDesign(order, weight, base=0.08, depth=1.15) for order in (8, 3.5))
        # At p near 1 almost any base will do, and the noise can be measured.
        self.noise = max(least_energy, float(np.sum(self.path.points[:, :-1] ** 2, axis=1).max()))
        with contextlib.suppress(*FAILURES):
            sweep = self._sweep(MarchDesign(order=0.05, base=1, room=1e3), self.path.grid(1), None)
            self.noise = max(3 * self._replanned(sweep).noise, 1e-5 * self.noise)

    def attempt(self, design: MarchDesign, near: Trial, score: Score) -> Trial:
        """A forecast from the rough grid. A good one is tried again if it counts on much lower bases."""
        last = near.state
        with contextlib.suppress(*FAILURES):
            for number in range(3):
                measured = self._sweep(design, [k.t for k in last.knots] if last else self.path.grid(1), last)
                found = Trial(score(self._draft(last := self._replanned(measured))), design, last)
                ratios = [new.base / old.base for new, old in zip(last.knots, measured.knots, strict=True)]
                if found.score > near.score or min(ratios) > 0.7 or number == 2:
                    return found
        return NO_TRIAL

    def finish(self, trial: Trial, score: Score) -> list[Draft]:
        """The best rough design may be at the edge of failing, so more careful ones stand by."""
        times, best, drafts = self.path.grid(FINENESS), trial.design, list[Draft]()
        for caution in (1, 1.07, 1.2, 1.5, 2, 3):
            design = best._replace(order=best.order / caution, base=best.base * caution**2)
            try:
                forecast = self._replanned(self._sweep(design, times, trial.state))
                drafts.append(self._draft(self._sweep(design, [k.t for k in forecast.knots], forecast, True)))
            except TooManyKnotsError:
                break
            except FAILURES:
                continue
            was_dear = len(drafts[0].knots) > SPLIT * len(forecast.knots)
            if len(drafts) > 1 or was_dear or score(drafts[0]) < trial.score + 0.05:
                break
        return drafts

    def _sweep(self, design: MarchDesign, times: list[int], last: Sweep | None, final: bool = False) -> Sweep:
        """From the last sweep's bases, and its X at the same knots. A panel that fails is halved."""
        old = {(each.t, each.length): each for each in last.knots} if last else {}
        T, todo, path, failures = times[-1], times[:-1], self.path, 0
        rises = [
            (t - (t < T and not length) / 2, each.base - each.floor) for (t, length), each in old.items()
        ]
        scale = design.order / last.design.order if last else 0  # X is nearly proportional to p − 1
        J = np.tile(draft.centred(np.diag(self._weights(design, T)), path.at(T)[:-1]), (len(self.law), 1, 1))
        expected, floor = scale * last.knots[-1].X if last else 0 * J, self._floor(design, T)
        ending = Knot(T, J, expected, J, floor, floor).with_base(floor)
        done = [self._settled(design, ending, ending, max(T - todo[-1], T // 4))[0]]
        while todo:
            t, later = todo[-1], done[-1]
            like, step = old.pop((t, later.t - t), None), t - (t == later.t)
            # What was not expected of X at the later knot carries over to this one.
            D = path.diagonal(step, min(later.t, T - 1))[:, :-1] + 1e-300
            news = _shifted(later.X - expected * bool(like), path.at(t) - path.at(later.t))
            X, floor = (
                news * np.mean(D[0] / D[1]) ** 2 + (scale * like.X if like else 0),
                self._floor(design, step),
            )
            guess = (like or later)._replace(t=t, length=later.t - t, X=X, floor=floor)
            if last:
                base = floor + np.interp((t + step) / 2, *np.transpose(rises))
            else:
                base = min(float(guess.base_for(later.base, floor + self.noise)), max(floor, 4 * later.base))
            guess, cap = guess._replace(base=base), last.cap if last and final else None
            try:
                if guess.length:
                    done.append(self._before_panel(design, guess, later, cap))
                else:
                    done.append(self._before_jump(design, guess, later, t - todo[-2]))
            except FAILURES:
                if like and guess.length <= 1:  # its X may have misled
                    continue
                is_full = len(done + todo) > (MOST_SPLIT if final else SPLIT) * len(times)
                if is_full and final:
                    raise TooManyKnotsError from None
                if is_full or (failures := failures + 1) > 3 or guess.length <= 1:
                    raise
                todo.append((t + later.t) // 2)
            else:
                expected, failures, todo = scale * like.X if like else done[-1].X, 0, todo[:-1]
        return Sweep(design, done[::-1])

    def _weights(self, design: MarchDesign, t: int) -> Floats:
        """Of the squares of (θ, w) in V. They are lower while the path is far from the edge of a ball."""
        reach = self.path.reach
        weights = np.array([1, design.w_weight])[: len(reach)]
        room = design.room * (reach[0] + 1e-100) / weights**0.5
        distance = reach - np.linalg.norm(self.dynamics.balls @ self.path.at(t), axis=1)
        return self.dynamics.diagonal(weights * (room / (room + distance.clip(0))) ** 2)[:-1]

    def _floor(self, design: MarchDesign, t: int) -> float:
        U, V, e = self.dynamics.U, self.dynamics.V, self.path.at(t)
        moves = self.path.diagonal(min(t, self.run.steps - 1)) * np.vecdot(U, (e @ V)[:, None])
        step = (1 + design.order) ** 2 * (moves[:, :-1] ** 2 @ self._weights(design, t)).max()
        return float(design.base * max(1, design.order / 6) ** 1.5 * self.noise + CUSHION * step)

    def _settled(self, design: MarchDesign, knot: Knot, later: Knot, length: int) -> tuple[Knot, Pair]:
        """The knot once X has settled, and its first pair.

        At the end of a block the panel is only imagined. It gives P a shape that suits the block's last step.
        """
        t, e = knot.t - (not knot.length), self.path.at(knot.t)
        lines, root = self.path.diagonal(t, t)[None], self._weights(design, knot.t) ** 0.5
        G = lines[0, 0, :, None] * self.path.field
        # With Q = 2·|G|, P is near the weights if G is normal.
        _, singular, right = np.linalg.svd(root[:, None] * G[:-1, :-1] / root)
        progress = min(lines[0, 0, 0] / (self.path.travel + 1e-300), 0.01)
        rates = 2 * singular + design.growth * progress + design.haste / (t + 10)
        factor, solved = root[:, None] * right.T * rates**0.5, min(length, math.ceil(1e5 / rates[-1]))
        Q, ahead = factor @ factor.T, later.P if knot.length else _shifted(later.P, float(length) * G @ e)
        R, before = draft.centred(Q, e[:-1]) + self._expected(ahead, lines[0, 0]) / float(solved), math.inf
        for number in range(8 if knot.length else 25):
            pull = np.zeros_like(G)
            pull[-1] = design.steadying * self.law @ (knot.X @ e)
            pull[-1, -1] = -pull[-1, :-1] @ e[:-1]
            source = R + (1 + design.surplus) * (knot.X - pull - pull.T)
            P = _with_base(self._solve(t, solved, source, knot.P, rates[-1] * root.min() ** 2), knot.base)
            spare = Q + design.surplus * knot.X[:, :-1, :-1]
            pair = self._pair(design, np.array([P, ahead]), np.array([spare, spare]), length, lines, PAIRS[0])
            X = P @ pair.W @ pair.price[0] @ pair.W.mT @ P
            tolerated = spare + 0.01 / length * P[:, :-1, :-1]
            change = abs(draft.relative((X - knot.X)[:, :-1, :-1], tolerated)).max()
            if not change < (100 if number < 5 else max(before, 1)):  # X runs away
                raise np.linalg.LinAlgError
            knot, before = knot._replace(P=P, X=X, spare=spare), change
            if change < SETTLED:
                break
        return knot, pair

    def _before_panel(self, design: MarchDesign, knot: Knot, later: Knot, cap: float | None) -> Knot:
        """With a cap, all of (M) is measured and the base is chosen. A forecast tries only the two ends."""
        t, length, p, scale = knot.t, knot.length, 1 + design.order, 1.0
        lines, pairs = self.path.diagonal(t, later.t - 1)[None], PAIRS[:: 2 if length > 1 else 3]
        if cap:
            lines, pairs = self.dynamics.diagonal(self.run.schedule.lines(t, later.t)), PAIRS
            knot = knot._replace(base=knot.cheapest_base(p, later.base, cap)) if len(knot.g) > 1 else knot
        knot, first = self._settled(design, knot, later, length)
        rate, spares = (
            draft.relative(knot.spare, knot.P[:, :-1, :-1]).min(),
            np.array([knot.spare, later.spare]),
        )
        wanted = rate * (0.1 + 0.3 / (1 + 10 * length * rate))
        for number in range(12):
            P, known = np.array([knot.P, later.P]), [] if number or cap else [first]
            panel = Panel.of(
                known + [self._pair(design, P, spares, length, lines, each) for each in pairs[len(known) :]]
            )
            if panel.spare < wanted:  # a larger P at the start makes V fall through the panel
                step = 1 + 1.2 * length * (1.3 * wanted - panel.spare)
                if (scale := scale * step) > (1.15 if length > 1 else 10):
                    break
                knot = knot.with_base(knot.base, step)
                continue
            fall, elapsed = (knot.base - later.base) / length, np.mean(pairs, axis=1) * float(length - 1)
            noise = (panel.c + fall - np.outer(knot.base - elapsed * fall, panel.g)).max(axis=0)
            knot = knot._replace(g=panel.g, noise=noise, panel=panel if cap else None)
            needed = knot.cheapest_base(p, later.base, cap) if cap else knot.base
            if (
                0
                <= knot.base - needed
                <= (0.1 * max(needed - later.base, knot.floor) if number < 4 else math.inf)
            ):
                return knot
            knot = knot.with_base(needed + 0.02 * max(needed - later.base, 0))
        raise np.linalg.LinAlgError

    def _before_jump(self, design: MarchDesign, knot: Knot, later: Knot, length: int) -> Knot:
        """A P that suits the block that ends here, and is above the next block's."""
        knot = self._settled(design, knot, later, length)[0]
        P = _shifted(knot.P, np.append(self.law @ (lowest(later.P)[0] - lowest(knot.P)[0]), 0))
        scales = draft.relative(later.P[:, :-1, :-1], P[:, :-1, :-1]).max() * (1 + np.geomspace(0.003, 1, 12))
        gaps = _with_base(scales[:, None, None, None] * P, later.base) - later.P
        rises = draft.ROOM * later.base - lowest(gaps)[1].min(axis=1)
        best = np.argmin(scales**0.5 * (later.base + 2 * self.noise + rises))
        knot = knot._replace(P=P, X=scales[best] * knot.X, g=np.zeros(1), noise=rises[best, None], panel=None)
        return knot.with_base(max(later.base + rises[best], knot.floor), scales[best])

    def _expected(self, P: Floats, diagonal: Floats) -> Floats:
        """E[HᵀP_s′·H | s]."""

        def mean(piece: Piece) -> Floats:
            H = np.eye(len(diagonal)) + diagonal[:, None] * piece.U @ piece.V.mT
            return by_state(piece, H.mT @ P[piece.target] @ H)[0]

        return np.concatenate([sum(parts) for parts in self.dynamics.over_pieces(mean)])

    def _solve(self, t: int, length: int, R: Floats, guess: Floats, rate: float) -> Floats:
        """The P with (1 − 1/length)·E[HᵀP_s′·H | s] − P_s = −R_s, at the stepsizes of step t."""
        if length == 1:
            return R
        self.spent += 0.65
        solver, shift = self.solver(*map(float, self.schedule.at(np.array(float(t))))), 1 / (length - 1)
        R, tolerance = (1 + shift) * R / self.units, np.clip(5e-3 * rate, 1e-13, 1e-5)
        return solver.adjoint(R, shift, guess=guess / self.units, tolerance=tolerance) * self.units

    def _pair(
        self,
        design: MarchDesign,
        P: Floats,
        spares: Floats,
        length: int,
        lines: Floats,
        pair: tuple[int, int],
    ) -> Pair:
        """W diagonalises what is to spare against A, so Z charges each cross term to what can absorb it."""
        self.spent += 0.2 + 0.15 * len(lines)
        A, spare = (
            ends[0] + (ends[1] - ends[0]) * (sum(pair) / 2 * (1 - 1 / length)) for ends in (P, spares)
        )
        (point, least), W = lowest(A), np.zeros_like(A)
        rates, W[:, :-1, :-1] = draft.diagonalising(spare, A[:, :-1, :-1])
        W[:, :, -1] = np.column_stack([point, np.ones(len(A))]) / least[:, None] ** 0.5
        rates = abs(np.column_stack([rates, design.constant_rate * rates[:, 0]])) ** design.sharing
        return Pair.measured(
            self.dynamics, 1 + design.order, P, length, lines, pair, W, rates, design.depth / design.order
        )

    def _replanned(self, sweep: Sweep) -> Sweep:
        """With the cap and the bases that its own noise calls for. This is a forecast, not a certificate."""
        p, e, knots, gathered = 1 + sweep.design.order, self.dynamics.first, sweep.knots, [1e-9 * self.noise]
        for knot in knots[:-1]:
            length = float(max(knot.length, 1))
            gathered.append(max(0, ((gathered[-1] + length * knot.noise) / (1 + length * knot.g)).min()))
        floor, noise = knots[-1].floor, max(gathered)
        caps = floor + max(noise, floor) * np.geomspace(0.03, 30, 60)
        bases, q, unit = [np.full(len(caps), floor)], np.zeros(len(caps)), np.median(caps)
        for knot in knots[-2::-1]:
            bases.insert(0, knot.base_for(bases[0], caps))
            a, h = knot.charge(p, *bases[:2])
            q += float(knot.length) * a * (h / unit) ** p
        q += ((knots[0].P @ e @ e - knots[0].base + bases[0][:, None]) / unit) ** p @ self.dynamics.start
        best = np.argmin(np.nan_to_num(q, nan=np.inf))
        planned = [knot.with_base(base[best]) for knot, base in zip(knots, bases, strict=True)]
        return Sweep(sweep.design, planned, noise, caps[best])

    def _draft(self, sweep: Sweep) -> Draft:
        p, knots = 1 + sweep.design.order, sweep.knots
        charges = [
            k.panel.charge(p) if k.panel else k.charge(p, k.base, later.base) for k, later in pairwise(knots)
        ]
        a, h = np.transpose(charges)
        times, P, panels = zip(*((knot.t, knot.P, knot.panel) for knot in knots), strict=True)
        return Draft(self.dynamics, p, times, np.array(P), a, h, panels[:-1])


def _with_base(P: Floats, base: float) -> Floats:
    P = (P + P.mT) / 2
    P[..., -1, -1] += (base - lowest(P)[1].min(axis=-1))[..., None]
    return P


def _shifted(P: Floats, step: Floats) -> Floats:
    """The same forms, with their centres moved by a step in e."""
    move = np.eye(len(step))
    move[:, -1] -= step
    return move.T @ P @ move
