import { FetchFailure } from '../../io/failure.ts';
import { describeStatus, send } from '../../io/http.ts';
import { authorizationIn } from '../../io/authorization.ts';
import type { FetchContext } from '../../io/context.ts';

/** The body of a plain HTTP download. */
export async function download(url: URL, context: FetchContext, authorization = authorizationIn(url)): Promise<Buffer> {
  const response = await send({ url, authorization }, context);
  if (response.status !== 200) {
    const remedy = [401, 403].includes(response.status)
      ? 'Check the credentials.'
      : 'Check the URL, or try again later.';
    throw new FetchFailure(describeStatus(response), remedy);
  }
  if (/^\s*<(!doctype html|html)/i.test(response.body.toString('utf8', 0, 1024))) {
    throw new FetchFailure(`${response.url.host} sent a web page`, 'Use the address of the raw file.');
  }
  return response.body;
}
