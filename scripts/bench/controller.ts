import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../core/json/json.ts';
import { DEPLOYMENT, INSTALLATION } from '../../core/kube/kinds.ts';
import { isKind, type ObjectRef } from '../../core/kube/object.ts';
import { sleep } from '../../io/retry.ts';
import { ApiError } from '../cluster/api.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { applyInstall, podOfDeployment, runControllerPod } from '../cluster/controller-pod.ts';
import { run, type Daemon } from '../cluster/processes.ts';
import { readIndex } from '../program.ts';
import { holds, pathOf, settle } from './install.ts';
import { inTurns, megabytesOf, recordPeakIn, seconds, withCluster } from './measure.ts';
import type { Scenario } from './scenario.ts';

/** V8 gives memory back only after a process has been quiet for a while. */
const IDLE_SECONDS = 30;

const imageOf = (deployment: Json | undefined): string | undefined => podOfDeployment(deployment).containers[0]?.image;

/** From the answer to an edit until a read shows it undone. */
async function repairTime(cluster: Cluster, controller: Daemon, deployment: ObjectRef): Promise<number> {
  const path = pathOf(deployment);
  const image = imageOf(await cluster.get(path));
  const edit = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'example.com/edited:1' }];
  const headers = { 'content-type': 'application/json-patch+json' };
  const reply = await cluster.request('PATCH', `${path}?fieldManager=kubectl-edit`, edit, headers);
  if (imageOf(reply.body) !== edit[0]?.value) throw new ApiError(`PATCH ${path}`, reply);
  return seconds(() => controller.until(async () => imageOf(await cluster.get(path)) === image, 10));
}

export const controller: Scenario = ({ project, rounds }) =>
  withCluster(async (cluster) => {
    const { name, objects } = readIndex(project.payload);
    const peakFile = join(cluster.folder, 'peak');
    await applyInstall(cluster.kubectl, project.payload);
    const pod = await runControllerPod(cluster, project.payload, recordPeakIn(peakFile));
    try {
      const isReady = async (): Promise<boolean> =>
        holds(await cluster.get(pathOf({ ...INSTALLATION, name })), 'Ready');
      await pod.until(isReady);
      await settle(cluster);
      const deployments = objects.filter((object) => isKind(object, DEPLOYMENT));
      const [repair = NaN] = await inTurns(rounds(7), [
        async (round) => {
          await sleep(1000);
          return repairTime(cluster, pod, deployments[round % deployments.length] as ObjectRef);
        },
      ]);
      await pod.until(isReady);
      await sleep(IDLE_SECONDS * 1000);
      const idle = megabytesOf(await run('ps', ['-o', 'rss=', '-p', String(pod.pid)]));
      await pod.stop('SIGTERM');
      return [
        { work: 'controller, from a drift to its repair', unit: 's', ours: repair, limit: 1 },
        { work: `controller, memory after ${IDLE_SECONDS} s idle`, unit: 'MB', ours: idle, limit: 80 },
        { work: 'controller, peak memory', unit: 'MB', ours: megabytesOf(readFileSync(peakFile, 'utf8')) },
      ];
    } finally {
      await pod.stop();
    }
  });
