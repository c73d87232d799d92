import * as kinds from '../kube/kinds.ts';
import { isKind } from '../kube/object.ts';
import type { Phase } from '../generated/index.ts';

/** The order of writes within a stage. `webhooks` and `resources` each wait until all before them is ready. */
export const PHASES: readonly Phase[] = [
  'namespaces',
  'crds',
  'accounts',
  'roles',
  'bindings',
  'config',
  'certificates',
  'services',
  'workloads',
  'webhooks',
  'resources',
];

const KINDS_BY_PHASE: readonly (readonly [Phase, readonly kinds.Kind[]])[] = [
  ['namespaces', [kinds.NAMESPACE]],
  ['crds', [kinds.CRD]],
  ['accounts', [kinds.SERVICE_ACCOUNT]],
  ['roles', kinds.ROLES],
  ['bindings', kinds.BINDINGS],
  ['certificates', [kinds.ISSUER, kinds.CLUSTER_ISSUER, kinds.CERTIFICATE]],
  ['services', [kinds.SERVICE]],
  ['workloads', [...kinds.WORKLOADS, kinds.REPLICA_SET, kinds.POD, kinds.JOB, kinds.CRON_JOB]],
  ['webhooks', [...kinds.WEBHOOK_CONFIGURATIONS, kinds.API_SERVICE, kinds.ADMISSION_POLICY_BINDING]],
];

/** The phase that a kind belongs to. Which objects are `resources` depends on their source, not their kind. */
export function phaseOf(kind: kinds.Kind): Phase {
  return KINDS_BY_PHASE.find(([, members]) => isKind(kind, ...members))?.[0] ?? 'config';
}
