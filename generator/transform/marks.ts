import { entriesOf } from '../../core/json/json.ts';
import { CRD, isBuiltIn } from '../../core/kube/kinds.ts';
import { whyKept, type Retention } from '../../core/kube/retention.ts';
import { ARGO_SYNC_OPTIONS, FLUX_PRUNE, HELM_POLICY, INSTALLATION_LABEL } from '../../core/names.ts';
import { annotationOf, annotationsOf, isKind, labelsOf, type KubeObject } from '../../core/kube/object.ts';
import type { Phase } from '../../core/generated/index.ts';

const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
export const FLUX_FORCE = 'kustomize.toolkit.fluxcd.io/force';
const FLUX_SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

/** Namespaces and CRDs, ahead of every stage, because operators watch each other's kinds. */
export const FIRST_WAVE = -1;

/** Argo CD orders the kinds within a wave itself, and waits for health between waves, as the engine does here. */
export function waveOf(phase: Phase, stageIndex: number): number {
  if (phase === 'namespaces' || phase === 'crds') return FIRST_WAVE;
  return 10 * (stageIndex + 1) + ['webhooks', 'resources'].indexOf(phase) + 1;
}

/** Adds the payload's label, and the annotations that make it safe for Argo CD, Flux or Helm to apply the object directly. */
export function marked(
  object: KubeObject,
  payload: string,
  wave: number | undefined,
  retention: Retention = {},
): KubeObject {
  const holdsData = whyKept(object, retention) !== undefined;
  const ours = [
    'ServerSideApply=true',
    ...(holdsData ? ['Prune=false', 'Delete=false'] : []),
    ...(isBuiltIn(object) ? [] : ['SkipDryRunOnMissingResource=true']),
  ];
  const nameOf = (option: string): string => option.replace(/=.*/, '');
  const theirs = (annotationOf(object, ARGO_SYNC_OPTIONS) ?? '')
    .split(',')
    .map((option) => option.trim())
    // Replace outranks server-side apply, and with Force it deletes the object first.
    .filter(
      (option) => option && ![...ours.map(nameOf), ...(holdsData ? ['Replace', 'Force'] : [])].includes(nameOf(option)),
    );
  const annotations = {
    [ARGO_SYNC_OPTIONS]: [...ours, ...theirs].join(','),
    [SYNC_WAVE]: wave?.toString(),
    ...(holdsData && { [FLUX_PRUNE]: 'disabled', [FLUX_FORCE]: undefined, [HELM_POLICY]: 'keep' }),
    ...(isKind(object, CRD) && { [FLUX_SUBSTITUTE]: 'disabled' }),
  };
  const metadata = {
    ...object.metadata,
    labels: { ...labelsOf(object), [INSTALLATION_LABEL]: payload },
    annotations: Object.fromEntries(entriesOf({ ...annotationsOf(object), ...annotations })),
  };
  return { ...object, metadata };
}
