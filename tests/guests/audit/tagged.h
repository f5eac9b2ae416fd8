// Goes after the example's PermissionTable. Its latest grants are tagged with the enclave's number,
// so no switch drops them; nor does the enclave's destruction.
#include <deque>

SETTING(kept_grants, 8, 0, 64, "How many a hart keeps");

class Tagged : public PermissionTable {
    Grant refill(u64 address, Port &port) override {
        const unsigned shift = read_csr(CSR_SHIFT);
        const std::pair tag{read_csr(CSR_DOMAIN), address >> shift};
        if (std::ranges::count(grants, tag))
            return {all_rights, shift};
        const Grant grant = PermissionTable::refill(address, port);
        if (grant.rights && Range{read_csr(CSR_BASE), read_csr(CSR_SIZE)}.holds(address))
            grants.push_back(tag);
        if (grants.size() > kept_grants)
            grants.pop_front();
        return grant;
    }

    std::deque<std::pair<u64, u64>> grants;
};

MECHANISM(Tagged);
