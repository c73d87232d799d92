import { splitCrdName } from '../../core/crd/definition.ts';
import type { IndexedOperator } from '../../core/generated/index.ts';
import { fields, text, withDefault } from '../../core/json/view.ts';
import { API_SERVICE, type Kind } from '../../core/kube/kinds.ts';
import { groupKindOf, isKind } from '../../core/kube/object.ts';
import { isOlderRelease } from '../../core/kube/version.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isEnabled } from '../compare/overrides.ts';
import type { Client } from '../kube/client.ts';
import type { Write } from '../model/change.ts';
import type { Block } from '../model/findings.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { awaitNewKinds } from './new-kinds.ts';

const versionView = fields({ gitVersion: withDefault(text, '') });

/** What the operators that are about to be written need of the cluster, and do not find. */
export async function unmetRequirements(
  client: Client,
  writes: readonly Write[],
  target: Payload,
  { installation }: Snapshot,
): Promise<Block[]> {
  const written = new Set(writes.map(({ desired }) => desired.entry.operator));
  const operators = target.index.operators.filter(
    ({ name, requires }) => requires && written.has(name) && isEnabled(installation.spec, name, target),
  );
  return [...(await tooOld(client, operators)), ...(await missingApis(client, operators, target))];
}

async function tooOld(client: Client, operators: readonly IndexedOperator[]): Promise<Block[]> {
  if (!operators.some(({ requires }) => requires?.minKubeVersion)) return [];
  const { gitVersion } = versionView(await client.getPath('/version'));
  return operators
    .filter(({ requires }) => isOlderRelease(gitVersion, requires?.minKubeVersion ?? ''))
    .map(({ name, requires }) => ({
      reason: 'KubernetesTooOld',
      message:
        `${name} needs Kubernetes ${requires?.minKubeVersion} or later, and the cluster runs ${gitVersion}. ` +
        'Upgrade the cluster, or set a lower "minKubeVersion" for the operator',
    }));
}

function provides({ index }: Payload, kind: Kind): boolean {
  return index.objects.some((entry) =>
    isKind(entry, API_SERVICE)
      ? entry.name === kind.apiVersion.split('/').toReversed().join('.')
      : entry.defines === kind.kind && `${entry.defines}.${splitCrdName(entry.name).group}` === groupKindOf(kind),
  );
}

async function missingApis(client: Client, operators: readonly IndexedOperator[], target: Payload): Promise<Block[]> {
  const missingFor = ({ requires }: IndexedOperator): Kind[] =>
    (requires?.nativeAPIs ?? []).filter((kind) => !client.discovery.serves(kind) && !provides(target, kind));
  await awaitNewKinds(client, operators.flatMap(missingFor));
  return operators.flatMap((operator) => {
    const missing = missingFor(operator).map(({ apiVersion, kind }) => `${kind} in ${apiVersion}`);
    const message =
      `${operator.name} needs ${missing.join(', ')}, which the cluster does not serve. ` +
      'Install or enable that API, or set "nativeAPIs" for the operator';
    return missing.length > 0 ? { reason: 'MissingKind', message } : [];
  });
}
