import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses, as the strictest managed services do, all topic settings but a few. */
public class ManagedPolicy implements CreateTopicPolicy {
    private static final Set<String> ALLOWED = Set.of("cleanup.policy", "retention.ms", "retention.bytes", "delete.retention.ms");

    @Override
    public void validate(RequestMetadata request) {
        for (String key : request.configs().keySet()) {
            if (!request.topic().startsWith("__") && !ALLOWED.contains(key)) {
                throw new PolicyViolationException("This service does not let you set " + key + ".");
            }
        }
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}
}
