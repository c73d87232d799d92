import { writeFileSync } from 'node:fs';
import { startCluster } from './cluster/cluster.ts';
import { kubeSchemasOf } from './cluster/kube-schemas.ts';

const cluster = await startCluster({ certManager: false });
writeFileSync('core/generated/kube-schemas.json', await kubeSchemasOf(cluster));
await cluster.stop();
