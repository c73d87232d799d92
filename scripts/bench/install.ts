import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../core/json/json.ts';
import { conditionOf } from '../../core/kube/metadata.ts';
import { conventionalResource, CRD } from '../../core/kube/kinds.ts';
import { mapLimited } from '../../core/lists.ts';
import { groupOf, isKind, type ObjectRef } from '../../core/kube/object.ts';
import { PHASES } from '../../core/payload/phases.ts';
import { pollUntil, sleep } from '../../io/retry.ts';
import { Api } from '../cluster/api.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { run } from '../cluster/processes.ts';
import { readIndex } from '../program.ts';
import { bindata, inTurns, seconds, withCluster } from './measure.ts';
import { bumpTypicalOperator, type Project } from './project.ts';
import type { Scenario } from './scenario.ts';

export function pathOf(ref: ObjectRef): string {
  const root = groupOf(ref) === '' ? '/api' : '/apis';
  const namespace = ref.namespace === undefined ? '' : `/namespaces/${ref.namespace}`;
  return `${root}/${ref.apiVersion}${namespace}/${conventionalResource(ref)}/${ref.name}`;
}

export function holds(object: Json | undefined, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

export function target({ payload }: Project, { kubeconfig }: Cluster): string[] {
  return ['--payload', payload, '--kubeconfig', kubeconfig];
}

function kubectl(
  verb: string,
  { payload }: Project,
  { kubeconfig, folder }: Cluster,
  exitCodes?: number[],
): Promise<string> {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'kubectl-cache') };
  return run('kubectl', [verb, '--server-side', '-k', payload], { env, exitCodes });
}

/** The least that any client must do: send each file as it is, two at a time with short answers, and see the CRDs established. */
export function replay({ payload }: Project, { access }: Cluster): Promise<number> {
  const api = new Api(access, 'replay');
  const requests = readIndex(payload).objects.map((object) => ({
    object,
    path: pathOf(object),
    body: readFileSync(join(payload, object.file), 'utf8'),
  }));
  const headers = {
    'content-type': 'application/apply-patch+yaml',
    accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
  };
  return seconds(async () => {
    for (const phase of PHASES) {
      const due = requests.filter(({ object }) => object.phase === phase);
      await mapLimited(due, 2, async ({ path, body }) => {
        const response = await api.open('PATCH', `${path}?fieldManager=replay`, body, headers);
        if ((response.statusCode ?? 500) >= 300) throw new Error(`PATCH ${path}: ${response.statusCode}`);
        await response.toArray();
      });
    }
    // The server establishes CRDs in the order of their arrival.
    for (const { path } of requests.filter(({ object }) => isKind(object, CRD)).slice(-2)) {
      await pollUntil(async () => holds(await api.get(path), 'Established'), { firstMs: 20, mostMs: 20 });
    }
  });
}

/** Waits until the API server has digested what was just written, which would otherwise slow the next trial. */
export async function settle({ request }: Cluster): Promise<void> {
  const cpuSeconds = async (): Promise<number> =>
    Number(/^process_cpu_seconds_total (\S+)/m.exec(String((await request('GET', '/metrics')).body as string))?.[1]);
  let used = await cpuSeconds();
  const wasQuietForASecond = async (): Promise<boolean> => {
    const before = used;
    await sleep(1000);
    used = await cpuSeconds();
    // Serving the metrics is itself a fair share of this.
    return !(used - before > 0.6);
  };
  await pollUntil(wasQuietForASecond, { firstMs: 0, mostMs: 0, attempts: 30 });
}

export const install: Scenario = async ({ project, rounds }) => {
  const [ours = NaN, peer = NaN, floor = NaN] = await inTurns(rounds(3), [
    () => withCluster((cluster) => seconds(() => bindata(['apply', '--no-wait', ...target(project, cluster)]))),
    () => withCluster((cluster) => seconds(() => kubectl('apply', project, cluster))),
    () => withCluster((cluster) => replay(project, cluster)),
  ]);
  const work = 'apply --no-wait, empty cluster';
  return [
    { work, unit: 's', ours, peer: { name: 'kubectl apply --server-side -k', value: peer }, limit: 0.75 },
    { work, unit: 's', ours, peer: { name: 'floor: the files replayed', value: floor }, limit: 1.12 },
  ];
};

/** Each side has a cluster of its own, so that neither sees the other's field manager as drift. */
export const converged: Scenario = ({ project, rounds }) =>
  withCluster((ourCluster) =>
    withCluster(async (peerCluster) => {
      await bindata(['apply', ...target(project, ourCluster)]);
      await kubectl('apply', project, peerCluster);
      await Promise.all([settle(ourCluster), settle(peerCluster)]);
      const [apply = NaN, peerApply = NaN] = await inTurns(rounds(3), [
        () => seconds(() => bindata(['apply', '--no-wait', ...target(project, ourCluster)])),
        () => seconds(() => kubectl('apply', project, peerCluster)),
      ]);

      bumpTypicalOperator(project);
      await bindata(project.generate);
      // Both exit with 1 when they find changes.
      const [plan = NaN, diff = NaN] = await inTurns(rounds(3), [
        () => seconds(() => bindata(['plan', ...target(project, ourCluster)], [1])),
        () => seconds(() => kubectl('diff', project, peerCluster, [1])),
      ]);
      const applyPeer = { name: 'kubectl apply --server-side -k', value: peerApply };
      const diffPeer = { name: 'kubectl diff --server-side -k', value: diff };
      return [
        { work: 'apply --no-wait, nothing to do', unit: 's', ours: apply, peer: applyPeer, limit: 0.05 },
        { work: 'plan, one operator changed', unit: 's', ours: plan, peer: diffPeer, limit: 0.06 },
      ];
    }),
  );
