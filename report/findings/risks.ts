import { CRD, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { summarize, unique } from '../../core/lists.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { allContainers, podOf, type ContainerView } from '../../core/kube/pods.ts';
import type { Risk } from '../../core/generated/report.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { converts } from '../../core/crd/definition.ts';
import { differingPairs, type Comparison, type Pair } from './comparison.ts';

export function risksIn(comparison: Comparison): Risk[] {
  // A webhook that moves to another configuration is not new.
  const known = comparison.base.entries
    .filter((entry) => isKind(entry, ...WEBHOOK_CONFIGURATIONS))
    .flatMap((entry) => failClosedWebhooks(entry.object()));
  return differingPairs(comparison).flatMap((pair) => {
    const risks = (kind: Risk['kind'], reasons: readonly string[]): Risk[] =>
      reasons.map((reason) => ({ kind, object: describeRef(pair.after), reason }));
    return [
      ...risks('privileged-pod', newPrivileges(pair)),
      ...risks('fail-closed-webhook', [...newWebhooks(pair, known), ...newConversion(pair)]),
    ];
  });
}

function newPrivileges({ before, after }: Pair): string[] {
  if (phaseOf(after) !== 'workloads') return [];
  const had = before ? privilegesOf(before.object()) : [];
  const gained = privilegesOf(after.object()).filter((privilege) => !had.includes(privilege));
  return gained.length === 0 ? [] : [`Its Pods are newly privileged: ${gained.join(', ')}.`];
}

function privilegesOf(workload: KubeObject): string[] {
  const pod = podOf(workload);
  const ofContainer = ({ securityContext: own, ports }: ContainerView): string[] => [
    ...(['privileged', 'allowPrivilegeEscalation'] as const).filter((name) => own[name]),
    ...((own.runAsUser ?? pod.securityContext.runAsUser) === 0 ? ['user 0'] : []),
    ...own.capabilities.add.map((name) => `capability ${name}`),
    ...(ports.some(({ hostPort }) => hostPort) ? ['hostPort'] : []),
  ];
  const hostPaths = pod.volumes.flatMap(({ hostPath }) => hostPath.path ?? []);
  return unique([
    ...allContainers(pod).flatMap(ofContainer),
    ...(['hostNetwork', 'hostPID', 'hostIPC'] as const).filter((name) => pod[name]),
    ...hostPaths.map((path) => `hostPath ${path}`),
  ]);
}

type Webhook = { readonly id: string; readonly name: string; readonly resources: readonly string[] };

function failClosedWebhooks(configuration: KubeObject): Webhook[] {
  const defaultPolicy = configuration.apiVersion.endsWith('/v1beta1') ? 'Ignore' : 'Fail';
  return webhooksOf(configuration)
    .filter(({ failurePolicy = defaultPolicy }) => failurePolicy === 'Fail')
    .map(({ name = '', rules }) => {
      const resources = rules.flatMap((rule) =>
        rule.apiGroups.flatMap((group) =>
          rule.resources.map((resource) => (group ? `${resource}.${group}` : resource)),
        ),
      );
      return { id: `${configuration.kind} ${name}`, name, resources };
    });
}

function newWebhooks({ after }: Pair, known: readonly Webhook[]): string[] {
  if (!isKind(after, ...WEBHOOK_CONFIGURATIONS)) return [];
  return failClosedWebhooks(after.object()).flatMap(({ id, name, resources }) => {
    const alreadyBlocked = known.filter((other) => other.id === id).flatMap((other) => other.resources);
    const added = unique(resources).filter((resource) => !alreadyBlocked.includes(resource));
    if (added.length === 0) return [];
    return [`The webhook ${name} newly fails closed: while it is down, it blocks ${summarize(added)}.`];
  });
}

function newConversion({ before, after }: Pair): string[] {
  if (!before || !isKind(after, CRD)) return [];
  if (converts(before.object()) || !converts(after.object())) return [];
  return ['A new conversion webhook fails closed: while it is down, resources cannot be read in another version.'];
}
