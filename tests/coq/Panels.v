(** Knots and panels: where a step lies, what V is there, and what the steps add to q. *)
From Coq Require Import Lra Lia.
From Certificate Require Import Statement Sums Matrices.

Section Panels.
Context {problem : Problem} {certificate : Certificate} (check : checked).

Lemma knots_rise i j : (i <= j <= K)%nat -> le (knot i) (knot j).
Proof.
  intros [later ?]. induction later as [| j]; [auto |].
  transitivity (knot j); [apply IHlater | apply check]; lia.
Qed.

Lemma panel_is_last m t :
  (panel m t <= m /\ knot (panel m t) <= t /\ forall k, panel m t < k <= m -> t < knot k)%nat.
Proof.
  induction m as [| m (? & ? & later)]; simpl; [destruct check as (_ & -> & _); repeat split; lia |].
  destruct (Nat.leb_spec (knot (S m)) t); repeat split; try lia.
  intros k ?. destruct (Nat.eq_dec k (S m)) as [-> |]; [auto | apply later; lia].
Qed.

Lemma panel_holds : ∀ t < T, let k := panel K t in (k < K /\ knot k <= t < knot (S k))%nat.
Proof.
  intros t ? k. destruct (panel_is_last K t) as (? & early & later). fold k in early, later.
  assert (k <> K) by (intros last; rewrite last in early; destruct check as (_ & _ & ? & _); lia).
  specialize (later (S k)). lia.
Qed.

Lemma panel_unique k t : (k < K -> knot k <= t < knot (S k) -> panel K t = k)%nat.
Proof.
  intros. destruct (panel_is_last K t) as (? & ? & later).
  specialize (later k). pose proof (knots_rise (S k) (panel K t)). lia.
Qed.

(** The form of P_s after j of the steps of panel k, before any jump. *)
Definition along k j s e := form (P k s) e + j * form (Δ k s) e.

Lemma along_end k s e : n_ k <> O -> along k (INR (n_ k)) s e = form (P (S k) s) e.
Proof. intros ?%not_0_INR. unfold along, Δ. autorewrite with forms. now field. Qed.

Lemma along_above_a_knot k j s e : lt k K -> n_ k <> O -> 0 <= j <= INR (n_ k) ->
  exists k', le k' K /\ form (P k' s) e <= along k j s e.
Proof.
  intros ? long ?. destruct (Rle_dec 0 (form (Δ k s) e)); [exists k | exists (S k); rewrite <- along_end by auto].
  all: split; [lia | unfold along; nra].
Qed.

Lemma V_along t s e : V t s e = along (panel K t) (INR (t - knot (panel K t))) s e.
Proof. unfold V. now autorewrite with forms. Qed.

Lemma V_above_a_knot s e : ∀ t ≤ T, exists k, le k K /\ form (P k s) e <= V t s e.
Proof.
  intros t ?. rewrite V_along. destruct (Nat.eq_dec t T) as [-> |].
  - destruct (panel_is_last K T) as (? & ? & later), check as (_ & _ & last & _).
    assert (panel K T = K) as -> by (specialize (later K); lia).
    exists K. rewrite last, Nat.sub_diag. unfold along. simpl. split; [auto | lra].
  - destruct (panel_holds t); [lia |].
    apply along_above_a_knot; [| | split; [apply pos_INR | apply le_INR]]; unfold n_; lia.
Qed.

Lemma jumps_fall i j s : (i <= j <= K)%nat -> lt s states -> knot i = knot j -> P j s ⪯ P i s.
Proof.
  intros [later ?] ? ? e. induction later as [| j]; [lra |].
  pose proof (knots_rise i j). pose proof (knots_rise j (S j)).
  destruct check as (_ & _ & _ & _ & _ & jump & _).
  apply Rle_trans with (form (P j s) e); [apply jump; unfold n_ | apply IHlater]; lia.
Qed.

Lemma V_at_knot e : ∀ k ≤ K, ∀ s < states, V (knot k) s e <= form (P k s) e.
Proof.
  intros k ? s ?. rewrite V_along. destruct (panel_is_last K (knot k)) as (? & ? & later).
  specialize (later k). pose proof (knots_rise k (panel K (knot k))).
  replace (knot k - _)%nat with O by lia. unfold along. rewrite Rmult_0_l, Rplus_0_r. apply jumps_fall; lia.
Qed.

Lemma V_next e : ∀ t < T, ∀ s < states, let k := panel K t in V (S t) s e <= along k (INR (t - knot k) + 1) s e.
Proof.
  intros t step s ? k. pose proof (panel_holds t step : (k < K /\ knot k <= t < knot (S k))%nat).
  rewrite <- S_INR. destruct (Nat.eq_dec (S t) (knot (S k))) as [at_knot |].
  - replace (S (t - knot k)) with (n_ k) by (unfold n_; lia).
    rewrite at_knot, along_end by (unfold n_; lia). apply V_at_knot; lia.
  - rewrite V_along, (panel_unique k), Nat.sub_succ_l by lia. lra.
Qed.

Lemma total_by_panel f : Σ t < T, f (panel K t) = Σ k < K, INR (n_ k) * f k.
Proof.
  destruct check as (_ & from_zero & <- & _).
  enough (∀ m ≤ K, Σ t < (knot m), f (panel K t) = Σ k < m, INR (n_ k) * f k) by auto.
  induction m; intros; [now rewrite from_zero |]. pose proof (knots_rise m (S m)).
  replace (knot (S m)) with (knot m + n_ m)%nat by (unfold n_; lia).
  rewrite total_split, IHm by lia. simpl. f_equal. rewrite <- total_const.
  apply total_ext. unfold n_. intros. now rewrite (panel_unique m) by lia.
Qed.

(** What (P) gives between the knots. *)
Lemma P_semidefinite : ∀ k ≤ K, ∀ s < states, semidefinite (P k s).
Proof.
  intros k ? s ? v. destruct (Rlt_le_dec 0 (dot v v)) as [| zero%dot_zero].
  - left. destruct check as (_ & _ & _ & _ & at_knots & _). now apply at_knots.
  - rewrite (form_dilate _ 0 v v); [lra |]. intros i ?. rewrite zero by auto. ring.
Qed.

Lemma along_nonneg k j s e : lt k K -> n_ k <> O -> 0 <= j <= INR (n_ k) -> lt s states -> 0 <= along k j s e.
Proof.
  intros. destruct (along_above_a_knot k j s e) as (k' & ? & above); auto.
  eapply Rle_trans; [| exact above]. now apply P_semidefinite.
Qed.

Lemma along_pos k j s e : lt k K -> n_ k <> O -> 0 <= j <= INR (n_ k) -> lt s states -> e d = 1 -> 0 < along k j s e.
Proof.
  intros ? ? ? ? last. destruct (along_above_a_knot k j s e) as (k' & ? & above); auto.
  eapply Rlt_le_trans; [| exact above]. destruct check as (_ & _ & _ & _ & at_knots & _). apply at_knots; auto.
  pose proof (entry_le_dot e d (le_n d)). nra.
Qed.
End Panels.
