import { withMainEnv } from '../../core/kube/pods.ts';
import { mainWorkloadAmong, type Transform } from '../model/manifest.ts';

/** Only the operator itself gets the variables, and not a dashboard or exporter that comes with it. */
export const setEnv: Transform = (manifests, { settings, env = [], warn }) => {
  if (env.length === 0) return manifests;
  const main = mainWorkloadAmong(settings.name, manifests);
  if (!main && (settings.env ?? settings.envFiles)) {
    const message = `${settings.name} has no Deployment, StatefulSet or DaemonSet to take its variables`;
    warn({ message, remedy: 'Remove its env and envFiles. A patch can change a Job.' });
  }
  return manifests.map((it) => (it.object === main ? { ...it, object: withMainEnv(main, env) } : it));
};
