(** One certificate that meets every hypothesis, so that the theorem is not vacuous.

    In the only state, θ moves halfway to +1 or to −1 on the toss of a coin, for 100 steps, within |θ| ≤ 10.
    The power is 2 and the knots are 0, 0 and 100, so P jumps from I/50 to I/100 and then stays there. *)
From Coq Require Import Lra Lia.
From Certificate Require Import Statement Powers Matrices Soundness.

Definition pair {X} (x y : X) (i : nat) := match i with O => x | _ => y end.
Definition square (w x y z : R) : matrix := pair (pair w x) (pair y z).
Definition toss := pair 1 (-1).

Local Instance coin : Problem := {|
  d := 1; first := pair 0 1; T := 100; D _ := pair (1 / 2) 0; states := 1; start _ := 1;
  transitions := 2; source _ := O; target _ := O; chance _ := 1 / 2; F o := square (-1) (toss o) 0 0;
  balls := 1; block i := i; centre _ := 0; radius _ := 10 |}.

Local Instance flat : Certificate := {|
  p := 2; K := 2; knot := fun k => match k with 0 | 1 => 0 | _ => 100 end%nat;
  P k _ := pair (1 / 50) (1 / 100) k • I; a _ := 7 / 8; h _ := 1 / 100 |}.

(** Writes out every sum and product of matrices, and leaves arithmetic on reals. *)
Ltac expand := cbv -[Rplus Rminus Ropp Rmult Rdiv Rinv IZR INR Rle Rlt power].

Lemma squared x : 0 < x -> x ** 2 = x * x.
Proof.
  intros. rewrite power_pred, power_Rpower by auto. replace (2 - 1) with 1 by ring. now rewrite Rpower_1.
Qed.

Lemma coin_well_posed : well_posed.
Proof.
  split; [| split; [intros [| s] state; simpl in state |]]; repeat split; intros; expand; lra || lia.
Qed.

Lemma flat_q : q = 915 / 100000.
Proof. expand. rewrite !squared, !INR_IZR_INZ by lra. simpl. lra. Qed.

Lemma A_is_flat i s v : form (A 1 i s) v = dot v v / 100.
Proof. destruct i; expand; lra. Qed.

Lemma flat_pairs i j : conditions_W_M 1 (fun _ => D 0) 0 i j.
Proof.
  pose (M o := square (-3 / 4) (toss o / 4) (toss o / 4) (1 / 4)).
  exists (10 • I), M, M, (fun _ => 1). split; [| split; [intros o ? _; split; [| split] |]].
  - (* W *) intros v. autorewrite with forms. rewrite !A_is_flat. expand. lra.
  - (* M_o *) intros v. autorewrite with forms. rewrite !A_is_flat. destruct o; expand; lra.
  - (* Z_o *) intros [| r] _ [| c] _; expand; lra.
  - (* ψ_o *) exists 1. split; [unfold ψ; rewrite squared; simpl; lra |]. left. repeat split; try (simpl; lra).
    intros v. pose proof (pow2_ge_0 (v O - toss o * v 1%nat)) as gap. revert gap. destruct o; expand; nra.
  - (* M *) intros v. autorewrite with forms. rewrite !A_is_flat. expand. nra.
Qed.

Lemma flat_checked : checked.
Proof.
  split; [simpl; lra |]. do 2 (split; [reflexivity |]). split; [| split; [split | split]].
  - intros [| [| k]] ?; simpl; repeat split; lra || lia.
  - (* P *) intros v. destruct k; expand; lra.
  - (* B *) intros [| b] ball; [| simpl in ball; lia]. exists (1 / 100). split; [lra |].
    intros v. destruct k; expand; nra.
  - (* J *) intros k _ _ s _ v. destruct k; expand; nra.
  - intros [| [| k]] is_panel long; [easy | | simpl in is_panel; lia].
    exists 1%nat, (fun _ _ => D 0). split.
    + (* S *) intros j _. exists (fun _ => 1). set (λ := INR j / _). clearbody λ. repeat split; intros; simpl; lra.
    + intros l _ [| s] state j _ i _; [apply flat_pairs | simpl in state; lia].
Qed.

Theorem example : well_posed /\ checked /\ q < 1 /\ Pr projection_acts <= 1 / 100.
Proof.
  pose proof coin_well_posed as posed. pose proof flat_checked as check. pose proof flat_q.
  assert (small : q < 1) by lra. destruct (soundness coin flat posed check small) as (_ & rare & _).
  repeat (split; [assumption |]). lra.
Qed.
