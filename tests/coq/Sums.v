(** Finite sums, and means over a transition, a path and a run. *)
From Coq Require Import Lra Lia.
From Certificate Require Import Statement.

Lemma total_le m f g : (∀ i < m, f i <= g i) -> total m f <= total m g.
Proof. induction m; simpl; intros below; [lra | apply Rplus_le_compat; auto]. Qed.

Lemma total_ext m f g : (∀ i < m, f i = g i) -> total m f = total m g.
Proof. induction m; simpl; intros equal; [| rewrite IHm, equal]; auto. Qed.

Lemma total_add m f g : Σ i < m, (f i + g i) = total m f + total m g.
Proof. induction m; simpl; lra. Qed.

Lemma total_scale m c f : Σ i < m, c * f i = c * total m f.
Proof. induction m; simpl; lra. Qed.

Lemma total_const m c : Σ i < m, c = INR m * c.
Proof. induction m; [simpl | rewrite S_INR; simpl total]; lra. Qed.

(** The form in which linearity is used: it leaves an identity between terms, for [ring]. *)
Lemma total_linear m x y f g z :
  (∀ i < m, z i = x * f i + y * g i) -> total m z = x * total m f + y * total m g.
Proof. rewrite <- !total_scale, <- total_add. apply total_ext. Qed.

Lemma total_zero m f : (∀ i < m, f i = 0) -> total m f = 0.
Proof. intros zero. rewrite (total_ext _ _ _ zero), total_const. ring. Qed.

Lemma total_nonneg m f : (∀ i < m, 0 <= f i) -> 0 <= total m f.
Proof. intros. rewrite <- (total_zero m (fun _ => 0)) by auto. now apply total_le. Qed.

Lemma term_le_total m f : (∀ i < m, 0 <= f i) -> ∀ i < m, f i <= total m f.
Proof.
  induction m; simpl; intros nonneg i below; [lia |].
  assert (0 <= total m f /\ 0 <= f m) by (split; auto using total_nonneg).
  destruct (Nat.eq_dec i m) as [-> |]; [lra |].
  enough (f i <= total m f) by lra. apply IHm; auto; lia.
Qed.

Lemma total_swap m l (f : nat -> nat -> R) : Σ i < m, Σ j < l, f i j = Σ j < l, Σ i < m, f i j.
Proof. induction m; simpl; [now rewrite total_zero | now rewrite total_add, IHm]. Qed.

Lemma total_split m l f : total (m + l) f = total m f + Σ j < l, f (m + j)%nat.
Proof. induction l; [rewrite Nat.add_0_r | rewrite Nat.add_succ_r]; simpl; lra. Qed.

Lemma total_pick m f : ∀ i < m, Σ j < m, I i j * f j = f i.
Proof.
  unfold I. induction m; simpl; intros i below; [lia |].
  destruct (Nat.eqb_spec i m) as [-> |]; simpl.
  - rewrite total_zero; [ring |]. intros j ?. destruct (Nat.eqb_spec m j); [lia | simpl; ring].
  - rewrite IHm by lia. ring.
Qed.

Lemma indicator_range b : 0 <= indicator b <= 1.
Proof. destruct b; simpl; lra. Qed.

(** What every mean has in common. It is monotone in the values at the points of its [support]. *)
Record expectation {Ω} (support : Ω -> Prop) (Ex : (Ω -> R) -> R) : Prop := {
  monotone : forall X Y, (forall ω, support ω -> X ω <= Y ω) -> Ex X <= Ex Y;
  linear : forall x y X Y, Ex (fun ω => x * X ω + y * Y ω) = x * Ex X + y * Ex Y;
  constant : forall c, Ex (fun _ => c) = c }.
Arguments monotone {Ω support Ex}.
Arguments linear {Ω support Ex}.
Arguments constant {Ω support Ex}.

Section Expectation.
Context {Ω support} {Ex : (Ω -> R) -> R} (is_mean : expectation support Ex).

Lemma mean_ext X Y : (forall ω, support ω -> X ω = Y ω) -> Ex X = Ex Y.
Proof. intros equal. apply Rle_antisym; apply is_mean; intros; rewrite equal by auto; lra. Qed.

Lemma mean_le_affine c x X Z : (forall ω, support ω -> Z ω <= c + x * X ω) -> Ex Z <= c + x * Ex X.
Proof.
  intros below. rewrite <- (Rmult_1_r c), <- (constant is_mean 1), <- (linear is_mean).
  apply is_mean. intros. now rewrite Rmult_1_r; apply below.
Qed.

(** The mean of means is a mean. *)
Lemma compound {Ω' Ω''} (Ex' : Ω -> (Ω' -> R) -> R) (join : Ω -> Ω' -> Ω'') :
  (forall ω, support ω -> expectation (fun _ => True) (Ex' ω)) ->
  expectation (fun _ => True) (fun X => Ex (fun ω => Ex' ω (fun ω' => X (join ω ω')))).
Proof.
  intros inner. split; intros.
  - apply is_mean. intros. apply inner; auto.
  - rewrite <- (linear is_mean). apply mean_ext. intros. now apply inner.
  - rewrite <- (constant is_mean c) at 1. apply mean_ext. intros. now apply inner.
Qed.
End Expectation.

Lemma weighted_mean m μ : distribution m μ -> expectation (fun i => lt i m) (fun X => Σ i < m, μ i * X i).
Proof.
  intros [nonneg one]. split; intros.
  - apply total_le. intros. apply Rmult_le_compat_l; auto.
  - apply total_linear. intros. ring.
  - rewrite (total_linear m c 0 μ μ), (one : total m μ = 1) by (intros; ring). ring.
Qed.

Section Chain.
Context {problem : Problem} (posed : well_posed).

Definition leaves s o := lt o transitions /\ source o = s.

Lemma target_is_state s o : leaves s o -> lt (target o) states.
Proof. intros [? _]. now apply posed. Qed.

Lemma over_step : ∀ s < states, expectation (leaves s) (step_mean s).
Proof.
  destruct posed as (_ & one & chances & _). intros s state. split; [intros X Y below | intros ..].
  - apply total_le. intros o listed. destruct (Nat.eqb_spec (source o) s); simpl; [| lra].
    rewrite !Rmult_1_l. apply Rmult_le_compat_l; [now apply chances | now apply below].
  - apply total_linear. intros. ring.
  - transitivity (c * step_mean s (fun _ => 1)); [| rewrite one by auto; ring].
    unfold step_mean. rewrite <- total_scale. apply total_ext. intros. ring.
Qed.

Lemma over_paths m : ∀ s < states, expectation (fun _ => True) (path_mean m s).
Proof.
  induction m; intros s state; [split; simpl; auto |].
  apply (compound (over_step s state) (fun o => path_mean m (target o)) cons). eauto using target_is_state.
Qed.

Lemma over_start : expectation (fun s => lt s states) (fun X => Σ s < states, start s * X s).
Proof. apply weighted_mean, posed. Qed.

Lemma over_runs : expectation (fun _ => True) mean.
Proof. exact (compound over_start (path_mean T) (fun _ path => path) (over_paths T)). Qed.
End Chain.
