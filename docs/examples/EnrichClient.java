import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A client of `xmlenrich serve`, for Java 11 or later. Share one between threads. */
public class EnrichClient {
    /** The service's answer was an error. Its message is JSON, with the line and column. */
    public static class Refusal extends IOException {
        public final int status;

        Refusal(int status, String json) {
            super(status + " " + json.strip());
            this.status = status;
        }
    }

    private static final int TRIES = 4;
    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url, token;

    /** `token` is null for a service that has none. */
    public EnrichClient(String url, String token) {
        this.url = url.replaceAll("/$", "");
        this.token = token;
    }

    /** Takes and gives bytes, so that the document keeps its own encoding. */
    public byte[] enrich(byte[] document) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + "/enrich"))
            .timeout(Duration.ofMinutes(2))
            .header("Content-Type", "application/xml")
            .POST(HttpRequest.BodyPublishers.ofByteArray(document));
        if (token != null)
            request.header("Authorization", "Bearer " + token);
        for (int tried = 1; ; tried++) {
            HttpResponse<byte[]> answer = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            if (answer.statusCode() == 200)
                return answer.body();
            if (answer.statusCode() != 503 || tried == TRIES)
                throw new Refusal(answer.statusCode(), new String(answer.body(), StandardCharsets.UTF_8));
            Thread.sleep(1000 * answer.headers().firstValueAsLong("Retry-After").orElse(1));
        }
    }

    /** Enriches standard input through the service at a URL. TOKEN_FILE may name its token's file. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String tokenFile = System.getenv("TOKEN_FILE");
        String token = tokenFile == null ? null : Files.readString(Path.of(tokenFile)).strip();
        try {
            System.out.write(new EnrichClient(arguments[0], token).enrich(System.in.readAllBytes()));
            System.out.flush();
        } catch (Refusal refusal) {
            System.err.println(refusal.getMessage());
            System.exit(1);
        }
    }
}
