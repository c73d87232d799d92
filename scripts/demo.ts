import { once } from 'node:events';
import { join } from 'node:path';
import { DEPLOYMENT } from '../core/kube/kinds.ts';
import { INSTALLATION_LABEL } from '../core/names.ts';
import { isKind } from '../core/kube/object.ts';
import { startCluster, type Cluster } from './cluster/cluster.ts';
import { PROGRAM, readIndex, ROOT, runScript, show } from './program.ts';

async function tour({ kubeconfig, folder }: Cluster): Promise<void> {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'kubectl-cache') };
  const { name, objects } = readIndex(join(ROOT, 'bindata'));
  await show(PROGRAM, ['apply'], { env });
  await show(PROGRAM, ['status'], { env });
  await show('kubectl', ['get', 'deployments', '-A', '-l', `${INSTALLATION_LABEL}=${name}`], { env });

  const edited = objects.findLast((object) => isKind(object, DEPLOYMENT));
  if (!edited) return;
  console.log('\nSomeone edits an operator by hand. "plan" shows the drift, and "apply" repairs it.');
  await show('kubectl', ['-n', `${edited.namespace}`, 'set', 'image', `deployment/${edited.name}`, '*=debug:1'], {
    env,
  });
  await show(PROGRAM, ['plan'], { env, exitCode: 1 });
  await show(PROGRAM, ['apply'], { env });
}

await runScript(async () => {
  console.log('\nStarting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1.');
  console.log('The kubelet and cert-manager are stand-ins: Pods are reported as ready, but no container runs.');
  const cluster = await startCluster();
  try {
    await tour(cluster);
    if (process.argv.includes('--keep')) {
      console.log(`\nThe cluster runs until you press Ctrl-C. In another terminal:\n`);
      console.log(`  export KUBECONFIG=${cluster.kubeconfig} PATH=${join(ROOT, '.tools/bin')}:$PATH`);
      await once(process, 'SIGINT');
    }
  } finally {
    await cluster.stop();
  }
  console.log('\nThe cluster is gone. "make demo KEEP=1" leaves it running for you to explore.');
});
