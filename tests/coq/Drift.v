(** From (P), (J), (S), (W) and (M) to the drift (D): first for one pair, then one line, then one step. *)
From Coq Require Import Lra Lia.
From Certificate Require Import Statement Sums Powers Matrices Panels Perspective.

Section Drift.
Context {problem : Problem} {certificate : Certificate} (posed : well_posed) (check : checked).
Let steep : 1 < p := proj1 check.

(** One transition multiplies V by at most 1 + δ, where δ = uᵀMu. *)
Lemma one_transition M Z ψ_o u ratio :
  condition_ψ M ψ_o -> (∀ r ≤ d, ∀ c ≤ d, Z r c + Z c r = 2 * M r c) -> dot u u <= 1 -> 0 <= ratio <= 1 + form M u ->
  ratio ** p <= 1 + p * form (M ⊕ ψ_o / p • Z ᵀ × Z) u.
Proof.
  intros (δ_o & curvature & range) halves short ?. pose proof (dot_nonneg u).
  assert (square : form M u ^ 2 <= dot (Z @ u) (Z @ u)).
  { rewrite (form_linear (/ 2) (/ 2) Z (Z ᵀ)), form_transpose.
    - replace (_ + _) with (form Z u) by field. now apply cauchy_schwarz.
    - intros r row c column. specialize (halves r row c column). unfold transpose. lra. }
  assert (0 <= ψ δ_o) by (apply ψ_nonneg; lra).
  assert (ratio ** p <= (1 + form M u) ** p) by (apply power_rises; lra).
  assert ((1 + form M u) ** p <= 1 + p * form M u + ψ δ_o * form M u ^ 2).
  { apply parabola; [auto | lra |].
    destruct range as [(? & ? & bound) | (? & [| (? & bound)])]; [left | lra | right].
    all: specialize (bound u); autorewrite with forms in bound; nra. }
  assert (ψ δ_o * form M u ^ 2 <= ψ_o * dot (Z @ u) (Z @ u)) by auto using Rmult_le_compat, pow2_ge_0.
  autorewrite with forms. replace (p * (_ + _)) with (p * form M u + ψ_o * dot (Z @ u) (Z @ u)) by (field; lra). lra.
Qed.

Section Panel.
Context (k s : nat) (e : vector) (is_panel : lt k K) (long : n_ k <> O) (state : lt s states) (last : e d = 1).

(** How many of the panel's steps come before its first (i = 0) and its last (i = 1). *)
Definition offset (i : nat) := match i with O => 0 | _ => INR (n_ k) - 1 end.

Lemma offset_range i : 0 <= offset i <= INR (n_ k) - 1.
Proof. assert (INR 1 <= INR (n_ k)) by (apply le_INR; lia). destruct i; simpl in *; lra. Qed.

Lemma form_A i s' v : form (A k i s') v = along k (offset i) s' v.
Proof. destruct i; simpl; autorewrite with forms; rewrite <- ?(along_end k) by auto; unfold along; ring. Qed.

(** The form after transition o with these stepsizes, if j steps of the panel came before. *)
Definition after stepsizes j o := along k (j + 1) (target o) (H_ o stepsizes @ e).

(** For the pair (i, j), x = eᵀĀe and y_o = eᵀB_o·e. *)
Lemma one_pair ends i j : conditions_W_M k ends s i j ->
  Φ_nonpositive k s ((along k (offset i) s e + along k (offset j) s e) / 2)
                    (fun o => (after (ends i) (offset j) o + after (ends j) (offset i) o) / 2).
Proof.
  intros (W & M & Z & ψ_ & basis & transition & inequality_M).
  pose proof (offset_range i). pose proof (offset_range j).
  set (x := (_ + _) / 2). set (y := fun o => _ / 2).
  assert (positive : 0 < x).
  { enough (0 < along k (offset i) s e /\ 0 < along k (offset j) s e) by (unfold x; lra).
    split; apply along_pos; auto; lra. }
  assert (nonneg : forall o, leaves s o -> 0 <= y o).
  { intros o ?%(target_is_state posed). apply Rle_mult_inv_pos; [| lra].
    apply Rplus_le_le_0_compat; apply along_nonneg; auto; lra. }
  (* u = W⁻¹e/√x, so that WᵀNW at u is N at e, over x. *)
  destruct (surjective _ _ basis (fun r => / sqrt x * e r)) as (u & solves).
  assert (in_basis : forall N, form (W ᵀ × N × W) u = form N e / x).
  { intros. rewrite form_congruence, (form_dilate _ _ _ _ solves), <- Rinv_mult, sqrt_sqrt; lra. }
  set (Ā := / 2 • (A k i s ⊕ A k j s)) in *.
  assert (form_Ā : form Ā e = x) by (unfold Ā, x; rewrite form_scale, form_add, !form_A; lra).
  assert (short : dot u u <= 1).
  { rewrite <- form_I, <- (Rinv_r x), <- form_Ā at 1 by lra. fold (form Ā e / x). now rewrite <- in_basis. }
  apply Φ_intro; auto.
  specialize (inequality_M u). rewrite form_step_mean, form_scale, in_basis in inequality_M.
  rewrite form_sub, (form_scale (h k)), (form_scale (1 - 1 / p)), form_E, form_Ā, last in inequality_M.
  replace (allowance k x) with (x * (1 + p * (a k * ((h k * (1 * 1) - (1 - 1 / p) * x) / x))))
    by (unfold allowance; field; lra).
  apply Rmult_le_compat_l; [lra |].
  eapply Rle_trans; [| apply Rplus_le_compat_l, Rmult_le_compat_l, inequality_M; lra].
  apply (mean_le_affine (over_step posed s state)). intros o leaving.
  destruct (transition o) as (change & halves & curvature); try apply leaving.
  apply one_transition; auto. split; [apply Rle_mult_inv_pos; auto |].
  specialize (change u). rewrite in_basis, form_sub, form_Ā, form_scale in change.
  rewrite form_add, !form_congruence, !form_add, !form_A in change.
  eapply Rle_trans; [| apply Rplus_le_compat_l, change]. right. unfold y, after, along. field. lra.
Qed.

(** H_o(D)·e is affine in D. *)
Lemma image_H o stepsizes : ∀ r ≤ d, (H_ o stepsizes @ e) r = e r + stepsizes r * (F o @ e) r.
Proof.
  intros. unfold image. rewrite (dot_linear 1 (stepsizes r) (I r) (F o r)), dot_I; [ring | auto |].
  intros c _. unfold H_. ring.
Qed.

Lemma after_is_form j o : 0 <= j <= INR (n_ k) - 1 -> leaves s o ->
  exists N, semidefinite N /\ forall stepsizes, after stepsizes j o = form N (H_ o stepsizes @ e).
Proof.
  intros ? ?%(target_is_state posed). exists (P k (target o) ⊕ (j + 1) • Δ k (target o)).
  split; intro; autorewrite with forms; [apply along_nonneg; auto; lra | easy].
Qed.

(** The three pairs have the weights (1 − λ)², 2λ(1 − λ) and λ². *)
Lemma one_line ends λ : 0 <= λ <= 1 -> (∀ j ≤ 1, ∀ i ≤ j, conditions_W_M k ends s i j) ->
  let j := λ * (INR (n_ k) - 1) in
  Φ_nonpositive k s (along k j s e) (after (fun r => (1 - λ) * ends O r + λ * ends 1%nat r) j).
Proof.
  intros weight pairs j. pose proof (offset_range O) as range. simpl in range.
  pose proof (fun i j later ordered => one_pair ends i j (pairs j later i ordered)) as pair.
  pose proof (fun x y x' y' => Φ_convex posed k s state λ x y x' y' weight) as mix.
  pose proof (pair 0 0 (Nat.le_0_l 1) (le_n 0))%nat as early.
  pose proof (pair 0 1 (le_n 1) (Nat.le_0_l 1))%nat as cross.
  pose proof (pair 1 1 (le_n 1) (le_n 1))%nat as late.
  generalize (mix _ _ _ _ (mix _ _ _ _ early cross) (mix _ _ _ _ cross late)). simpl offset.
  set (x := _ + _). replace x with (along k j s e) by (unfold x, j, along; field).
  apply Φ_monotone; auto. intros o leaving.
  apply Rle_trans with ((1 - λ) * after (ends O) j o + λ * after (ends 1%nat) j o);
    [| right; unfold after, along, j; field].
  destruct (after_is_form j o) as (N & ? & as_form); [unfold j; nra | auto |].
  rewrite !as_form. eapply Rle_trans; [right | now apply convex_two].
  apply form_ext. intros r ?. rewrite !image_H by auto. ring.
Qed.

(** By (S) the step's H_o·e is a mean over the lines, and a form is convex. *)
Lemma one_step : ∀ j < (n_ k), Φ_nonpositive k s (along k (INR j) s e) (after (D (knot k + j)) (INR j)).
Proof.
  intros j step. pose proof check as (_ & _ & _ & _ & _ & _ & panels).
  destruct (panels k is_panel long) as (lines & line & hull & pairs), (hull j step) as (μ & weights & stepsizes).
  cbv zeta in stepsizes. set (λ := INR j / (INR (n_ k) - 1)) in *.
  assert (range : 0 <= INR j <= INR (n_ k) - 1).
  { apply le_INR in step. rewrite S_INR in step. pose proof (pos_INR j). lra. }
  assert (0 <= λ <= 1 /\ λ * (INR (n_ k) - 1) = INR j) as [weight position].
  { destruct (Req_dec (INR j) 0) as [zero |]; [unfold λ; rewrite zero; lra |].
    assert (λ * (INR (n_ k) - 1) = INR j) by (unfold λ; field; lra). nra. }
  generalize (Φ_hull k s _ _ _ _ weights (fun l is_line => one_line (line l) λ weight (pairs l is_line s state))).
  rewrite position. apply Φ_monotone; auto.
  intros o leaving. destruct (after_is_form _ o range leaving) as (N & ? & as_form).
  erewrite as_form, total_ext by now intros; rewrite as_form.
  eapply Rle_trans; [right | now apply convex]. apply form_ext. intros r ?.
  rewrite image_H, stepsizes, <- (constant (weighted_mean _ _ weights) (e r)) by auto.
  symmetry. erewrite (total_linear _ 1 ((F o @ e) r)); [now rewrite Rmult_1_l, (Rmult_comm ((F o @ e) r)) |].
  intros. rewrite image_H by auto. cbv beta. ring.
Qed.
End Panel.

Theorem drift_holds : drift.
Proof.
  intros t step s state e last. destruct (panel_holds check t step) as (is_panel & within).
  pose proof (fun v => V_next check v t step) as next. rewrite V_along. set (k := panel K t) in *.
  assert (long : n_ k <> O) by (unfold n_; lia).
  apply Φ_drift; auto; try now apply check.
  - apply along_pos; auto. split; [apply pos_INR | apply le_INR; unfold n_; lia].
  - intros o ?%(target_is_state posed).
    destruct (V_above_a_knot check (target o) (H_ o (D t) @ e) (S t) step) as (k' & ? & above).
    eapply Rle_trans; [| exact above]. now apply P_semidefinite.
  - generalize (one_step k s e is_panel long state last (t - knot k) ltac:(unfold n_; lia)). apply Φ_monotone; auto.
    intros o ?%(target_is_state posed). replace (knot k + _)%nat with t by lia. now apply next.
Qed.
End Drift.
